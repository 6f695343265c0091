/* A batch script, in which users' text stays text for both its readers: sbatch and the shell. */

#include "pipes/files.h"
#include "tools/sluice/place/placement.h"
#include "tools/sluice/shell.h"

enum { LONGEST_COMMAND = 4 << 20 };

/* sbatch knows quotes and backslashes, and expands nothing. No flag holds a line break. */
static void print_directive(const char *flag) {
    const char *quote = shell_is_plain(flag) ? "" : "\"";
    printf("#SBATCH %s", quote);
    for (const char *at = flag; *at; at++)
        printf("%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    printf("%s\n", quote);
}

status sbatch_print(arena *memory, text_list flags) {
    span typed;
    TRY(file_read(memory, "/proc/self/cmdline", LONGEST_COMMAND, &typed));
    puts("#!/bin/sh");
    for (int i = 0; i < flags.count; i++)
        print_directive(flags.values[i]);
    printf("\ncd %s || exit\nexec %s", shell_word(memory, path_resolve(memory, ".")),
           shell_word(memory, path_resolve(memory, "/proc/self/exe")));
    const char *word = typed.start;
    while ((word += strlen(word) + 1) < typed.start + typed.length)
        if (!same(word, "--sbatch") && strncmp(word, "--sbatch=", strlen("--sbatch=")) != 0)
            printf(" %s", shell_word(memory, word));
    putchar('\n');
    return OK;
}
