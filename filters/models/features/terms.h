/* Cuts text into terms, without regard to case or to how its letters are encoded.
 *
 * A word is a run of letters, digits, marks and underscores. Scripts that put no spaces between
 * words give each pair of neighbouring characters instead, which needs no lexicon. */
#pragma once

#include "pipes/text.h"

typedef struct {
    int32_t count;
    span *each;
} term_list;

/* With a `separator`, the terms are the pieces between separators, less the space around them.
 * Text that is not UTF-8 has none. */
term_list terms_of(arena *memory, span text, const char *separator);
/* Those pieces as they are written. The separator is not empty. */
term_list pieces_of(arena *memory, span text, const char *separator);

enum { LONGEST_RUN = 8 };
/* Every run of 2 to `longest` characters within each term, with a space at both its ends. They
 * match a word whatever endings it has, as Korean needs. */
term_list terms_in_runs(arena *memory, term_list terms, int longest);
