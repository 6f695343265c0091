/* How BERT's tokenizer sees single characters, before it looks any up. */
#pragma once

#include "filters/nn/pretrained/wordpiece.h"

typedef enum {
    LETTER_OF_WORD,
    LETTER_SPACE,
    LETTER_ALONE, /* a word by itself: punctuation, or an ideogram */
} letter_role;

typedef struct {
    int32_t code;
    letter_role role;
} letter;

enum { MOST_LETTERS = 8 };

/* What a code point becomes under the rules, and how many letters that is: none for a control
 * character or a stripped accent. letters: [MOST_LETTERS] */
int letters_of(int32_t code, wordpiece_rules rules, letter *letters);
