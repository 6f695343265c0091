/* Help for a terminal, made from descriptors. It goes to standard output. */
#pragma once

#include "tools/sluice/command.h"

/* `commands` ends in NULL. */
void help_overview(const command *const *commands);
void help_command(arena *memory, const command *chosen);

/* Prints text wrapped to the page. Its own line breaks stay. */
void help_paragraph(const char *text);
/* Prints an indented term, with its wrapped meaning beside it. */
void help_entry(const char *term, const char *meaning);

/* The values that an option allows: "a, b or c", "at least 1", or "" for any of its kind. */
const char *option_range(arena *memory, const option *self);
/* The option's help, then its range and default in brackets. */
const char *option_meaning(arena *memory, const option *self);
