/* A subcommand of `sluice`. Its flags come from an option table, as a filter's options do:
 * the field `user_column` is `--user-column`, `k` is `-k`, and a list's flag may be repeated. */
#pragma once

#include "pipes/option.h"

typedef struct {
    const char *name;
    const char *operands; /* for the usage line, such as "PIPELINE" */
    const char *summary;
    const char *details; /* printed by --help; may be NULL */
    int least_operands;
    int most_operands;        /* -1 for any number */
    const char *const *words; /* that an operand may be, for a shell to offer; may be NULL */
    const option *options;
    status (*run)(arena *memory, const void *settings, text_list operands);
} command;

/* Both end in NULL. */
extern const command *const command_list[];
extern const char *const command_names[];
/* Refuses an unknown name, with a suggestion. */
status command_find(const char *name, const command **found);
