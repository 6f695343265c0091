/* A batch script, in which users' text stays text for both its readers: sbatch and the shell. */

#include "pipes/files.h"
#include "tools/sluice/place/placement.h"

#include <ctype.h>

enum { LONGEST_COMMAND = 4 << 20 };

static bool is_plain(char letter) {
    return isalnum((unsigned char)letter) || strchr("-_=+.,:/@%", letter);
}

static bool needs_quotes(const char *word) {
    for (const char *at = word; *at; at++)
        if (!is_plain(*at))
            return true;
    return !*word;
}

/* sbatch knows quotes and backslashes, and expands nothing. No flag holds a line break. */
static void print_directive(const char *flag) {
    const char *quote = needs_quotes(flag) ? "\"" : "";
    printf("#SBATCH %s", quote);
    for (const char *at = flag; *at; at++)
        printf("%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    printf("%s\n", quote);
}

/* The quotes are closed and opened again at each line break, since sbatch would take a line that
 * starts with #PBS for a directive, and refuses a carriage return at the end of one. */
static void print_word(const char *word) {
    const char *quote = needs_quotes(word) ? "'" : "";
    printf(" %s", quote);
    for (const char *at = word; *at; at++)
        if (*at == '\'')
            fputs("'\\''", stdout);
        else if (*at == '\n')
            fputs("''\n''", stdout);
        else
            putchar(*at);
    fputs(quote, stdout);
}

status sbatch_print(arena *memory, text_list flags) {
    span typed;
    TRY(file_read(memory, "/proc/self/cmdline", LONGEST_COMMAND, &typed));
    puts("#!/bin/sh");
    for (int i = 0; i < flags.count; i++)
        print_directive(flags.values[i]);
    fputs("\ncd", stdout);
    print_word(path_resolve(memory, "."));
    fputs(" || exit\nexec", stdout);
    print_word(path_resolve(memory, "/proc/self/exe"));
    const char *word = typed.start;
    while ((word += strlen(word) + 1) < typed.start + typed.length)
        if (!same(word, "--sbatch") && strncmp(word, "--sbatch=", strlen("--sbatch=")) != 0)
            print_word(word);
    putchar('\n');
    return OK;
}
