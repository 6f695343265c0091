/* Reads a command's flags and operands, as its option table describes them. */
#pragma once

#include "tools/sluice/command.h"

typedef struct {
    bool help; /* --help was given, and the rest is not filled */
    void *settings;
    text_list operands;
} arguments;

/* words: [count], of which the first is the command's name. */
status arguments_read(arena *memory, const command *chosen, int count, char **words,
                      arguments *result);

/* How the option is typed: "-k", "--user-column". */
char *flag_name(arena *memory, const option *self);
