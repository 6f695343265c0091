#include "tools/sluice/shell.h"

#include <ctype.h>

bool shell_is_plain(const char *word) {
    for (const char *at = word; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("-_=+.,:/@%", *at))
            return false;
    return *word;
}

/* The quotes are closed and opened again at each line break, since sbatch would take a line that
 * starts with #PBS for a directive, and refuses a carriage return at the end of one. */
const char *shell_word(arena *memory, const char *word) {
    enum { LONGEST_ESCAPE = 5 };
    if (shell_is_plain(word))
        return word;
    char *quoted = NEW(memory, char, LONGEST_ESCAPE *strlen(word) + sizeof "''");
    char *end = stpcpy(quoted, "'");
    for (const char *at = word; *at; at++)
        end = stpcpy(end, *at == '\'' ? "'\\''" : *at == '\n' ? "''\n''" : (char[]){*at, '\0'});
    *end = '\'';
    return quoted;
}
