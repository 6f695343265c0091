/* sluice manual: the manual page, made from the commands' own tables. */

#include "tools/sluice/help.h"
#include "tools/sluice/version.h"

#include <stdio.h>

static const char *const variables[][2] = {
    {"SLUICE_CACHE", "the folder of the cache; by default ~/.cache/sluice"},
    {"SLUICE_CACHE_LIMIT", "the most that the cache may hold, such as 20GB"},
    {"SLUICE_CHECKPOINT_SECONDS", "how often a neural model saves its progress"},
    {"SLUICE_PYTHON", "the interpreter for filters in Python; by default python3"},
    {"SLUICE_START_SECONDS", "how long a filter of your own may take to start, and to end"},
    {"TMPDIR", "where rows wait for a stage that is not yet reading them"},
};

static const char *const examples[][2] = {
    {"sluice recommend ratings.csv", "print each user's best items"},
    {"sluice init ratings.csv", "write a pipeline for that file, to edit and run"},
    {"sluice run tour", "compare four models on generated data"},
};

/* Prints a line of plain text, which roff must not take for a request or an escape. */
static void print_text(const char *text) {
    for (bool starts = true; *text; starts = *text++ == '\n') {
        if (starts)
            fputs("\\&", stdout);
        const char *special = "\\-'`~^";
        const char *const written[] = {"\\e", "\\-", "\\(aq", "\\(ga", "\\(ti", "\\(ha"};
        const char *found = strchr(special, *text);
        if (found)
            fputs(written[found - special], stdout);
        else
            putchar(*text);
    }
    putchar('\n');
}

static void print_entry(const char *term, const char *meaning) {
    puts(".TP\n.B");
    print_text(term);
    print_text(meaning);
}

static void print_entries(const char *title, const char *const entries[][2], int count) {
    printf(".SH %s\n", title);
    for (int i = 0; i < count; i++)
        print_entry(entries[i][0], entries[i][1]);
}

static void print_command(arena *memory, const command *chosen) {
    puts(".SS");
    print_text(help_usage(memory, chosen));
    print_text(text_format(memory, "%s.", chosen->summary));
    if (chosen->details)
        print_text(chosen->details);
    for (const option *flag = chosen->options; flag && flag->name; flag++)
        print_entry(help_flag(memory, flag), option_meaning(memory, flag));
}

static status run(arena *memory, const void *given, text_list operands) {
    (void)given, (void)operands;
    puts(".TH SLUICE 1 \"\" \"sluice " SLUICE_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
         ".SH NAME\nsluice \\- " HELP_PURPOSE "\n"
         ".SH SYNOPSIS\n.B sluice\n.I COMMAND\n.RI [ ARGUMENTS ]\n"
         ".SH DESCRIPTION\n"
         "Each stage of a job (read, clean, train, predict, evaluate, serve) is a filter, and runs "
         "as its own process. A YAML file, the pipeline, wires them. Results go to standard "
         "output, and notes to standard error.");
    for (const command *const *each = command_list; *each; each++)
        print_entry((*each)->name, (*each)->summary);
    puts(".SH COMMANDS");
    for (const command *const *each = command_list; *each; each++)
        print_command(memory, *each);
    puts(".SH EXIT STATUS\n" HELP_EXIT_STATUS);
    print_entries("ENVIRONMENT", variables, COUNT_OF(variables));
    print_entries("EXAMPLES", examples, COUNT_OF(examples));
    puts(".SH SEE ALSO\nThe full manual starts at\n.I share/doc/sluice/README.md\n"
         "under the prefix of this installation, such as /usr.");
    return OK;
}

const command command_manual = {
    .name = "manual",
    .summary = "Print the manual page",
    .details = "It is written for man, as in: sluice manual | man -l -",
    .run = run,
};
