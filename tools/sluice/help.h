/* Help for a terminal, made from descriptors. It goes to standard output. */
#pragma once

#include "tools/sluice/command.h"

#define HELP_PURPOSE "turns interaction logs into recommendations"
#define HELP_EXIT_STATUS "0 success; 2 bad usage, pipeline or input; 1 any other failure."

/* `commands` ends in NULL. */
void help_overview(const command *const *commands);
void help_command(arena *memory, const command *chosen);

/* "sluice run PIPELINE [FLAGS]", and "-n, --rows N". */
const char *help_usage(arena *memory, const command *chosen);
const char *help_flag(arena *memory, const option *flag);

/* Prints text wrapped to the page. Its own line breaks stay. */
void help_paragraph(const char *text);
/* Prints an indented term, with its wrapped meaning beside it. */
void help_entry(const char *term, const char *meaning);

/* The values that an option allows: "a, b or c", "at least 1", or "" for any of its kind. */
const char *option_range(arena *memory, const option *self);
/* The option's help, then its range and default in brackets. */
const char *option_meaning(arena *memory, const option *self);
