#include "filters/nn/pretrained/letters.h"

#include <utf8proc.h>

enum { REPLACEMENT = 0xFFFD, DOTTED_I = 0x130, DOT_ABOVE = 0x307, LONGEST_DECOMPOSITION = 4 };

/* Transformers starts the fifth extension at 2B920, where Unicode has 2B820. */
static bool is_ideogram(int32_t code) {
    static const int32_t blocks[][2] = {{0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},
                                        {0x20000, 0x2A6DF}, {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF},
                                        {0x2F800, 0x2FA1F}};
    for (int at = 0; at < COUNT_OF(blocks) && code >= blocks[at][0]; at++)
        if (code <= blocks[at][1])
            return true;
    return false;
}

static bool is_space(int32_t code, utf8proc_category_t category) {
    return code == '\t' || code == '\n' || code == '\r' ||
           (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
}

static bool is_dropped(int32_t code, utf8proc_category_t category) {
    return code == REPLACEMENT || category >= UTF8PROC_CATEGORY_CC;
}

/* ASCII's symbols, such as $ and +, count too. */
static bool is_punctuation(int32_t code, utf8proc_category_t category) {
    return category >= UTF8PROC_CATEGORY_PC &&
           category <= (code < 0x80 ? UTF8PROC_CATEGORY_SO : UTF8PROC_CATEGORY_PO);
}

static int decompose(int32_t code, int32_t *pieces) {
    int unused = 0;
    return (int)utf8proc_decompose_char(code, pieces, LONGEST_DECOMPOSITION, UTF8PROC_DECOMPOSE,
                                        &unused);
}

int letters_of(int32_t code, wordpiece_rules rules, letter *letters) {
    utf8proc_category_t category = utf8proc_category(code);
    if (is_space(code, category)) {
        letters[0] = (letter){' ', LETTER_SPACE};
        return 1;
    }
    if (is_dropped(code, category))
        return 0;
    bool ideogram = rules.split_ideograms && is_ideogram(code);
    int32_t pieces[LONGEST_DECOMPOSITION] = {code};
    int piece_count = rules.strip_accents ? decompose(code, pieces) : 1;
    int count = 0;
    for (int at = 0; at < piece_count && at < LONGEST_DECOMPOSITION; at++) {
        int32_t piece = pieces[at];
        utf8proc_category_t its = piece == code ? category : utf8proc_category(piece);
        if (rules.strip_accents && its == UTF8PROC_CATEGORY_MN)
            continue;
        letters[count++] =
            (letter){rules.lower_case ? utf8proc_tolower(piece) : piece,
                     ideogram || is_punctuation(piece, its) ? LETTER_ALONE : LETTER_OF_WORD};
        if (rules.lower_case && piece == DOTTED_I) /* the one capital that becomes two letters */
            letters[count++] = (letter){DOT_ABOVE, LETTER_OF_WORD};
    }
    return count;
}
