#include "filters/nn/pretrained/letters.h"

#include <utf8proc.h>

enum { REPLACEMENT = 0xFFFD, DOTTED_I = 0x130, DOT_ABOVE = 0x307, LONGEST_DECOMPOSITION = 4 };

/* First and last code points, ascending. */
typedef int32_t code_range[2];

static bool is_among(int32_t code, const code_range *ranges, int count) {
    for (int at = 0; at < count && code >= ranges[at][0]; at++)
        if (code <= ranges[at][1])
            return true;
    return false;
}

/* Transformers starts the fifth extension at 2B920, where Unicode has 2B820. */
static bool is_ideogram(int32_t code) {
    static const code_range blocks[] = {{0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},
                                        {0x20000, 0x2A6DF}, {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF},
                                        {0x2F800, 0x2FA1F}};
    return is_among(code, blocks, COUNT_OF(blocks));
}

/* Transformers knows an older Unicode than utf8proc does. To it, the punctuation, accents and
 * format characters in these ranges are plain letters. `make parity` compares every code
 * point. */
static const code_range newer[] = {
    {0x61D, 0x61D},     {0x7FD, 0x7FD},     {0x890, 0x8E2},     {0x9FD, 0x9FE},
    {0xA76, 0xA76},     {0xAFA, 0xAFF},     {0xB55, 0xB55},     {0xC04, 0xC3C},
    {0xC77, 0xC77},     {0xC84, 0xC84},     {0xD00, 0xD00},     {0xD3B, 0xD3C},
    {0xD81, 0xD81},     {0xEBA, 0xEBA},     {0xECE, 0xECE},     {0x180F, 0x1886},
    {0x1ABF, 0x1ACE},   {0x1B7D, 0x1B7E},   {0x1DF6, 0x1DFB},   {0x2E43, 0x2E5D},
    {0xA82C, 0xA82C},   {0xA8C5, 0xA8C5},   {0xA8FF, 0xA8FF},   {0xA9BD, 0xA9BD},
    {0x10D24, 0x10F89}, {0x11070, 0x11074}, {0x110C2, 0x110CD}, {0x111CF, 0x111CF},
    {0x1123E, 0x11241}, {0x1133B, 0x1133B}, {0x11438, 0x1145E}, {0x11660, 0x1166C},
    {0x116B9, 0x116B9}, {0x1182F, 0x11FFF}, {0x12FF1, 0x13455}, {0x16E97, 0x16F4F},
    {0x16FE2, 0x16FE4}, {0x1CF00, 0x1CF46}, {0x1E000, 0x1E4EF}, {0x1E944, 0x1E95F}};

static utf8proc_category_t category_of(int32_t code) {
    if (code == 0x166D || code == 0x111C9) /* these three have changed since */
        return UTF8PROC_CATEGORY_PO;
    if (code == 0x1734)
        return UTF8PROC_CATEGORY_MN;
    utf8proc_category_t category = utf8proc_category(code);
    bool matters = category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_CF ||
                   (category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO);
    return matters && is_among(code, newer, COUNT_OF(newer)) ? UTF8PROC_CATEGORY_LO : category;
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
    utf8proc_category_t category = category_of(code);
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
        utf8proc_category_t its = piece == code ? category : category_of(piece);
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
