#include "filters/models/features/terms.h"

#include <ctype.h>
#include <stdlib.h>
#include <utf8proc.h>

typedef enum { BETWEEN_WORDS, SPACED, UNSPACED } letter_kind;

static const struct {
    int32_t first;
    int32_t last;
} unspaced[] = {
    {0x0e00, 0x0eff},   /* Thai, Lao */
    {0x1000, 0x109f},   /* Myanmar */
    {0x1780, 0x17ff},   /* Khmer */
    {0x3005, 0x30ff},   /* iteration marks, kana */
    {0x31f0, 0x31ff},   /* more katakana */
    {0x3400, 0x9fff},   /* Han */
    {0xf900, 0xfaff},   /* Han, for compatibility */
    {0x20000, 0x3ffff}, /* rarer Han */
};

static letter_kind kind_of(int32_t letter) {
    utf8proc_category_t category = utf8proc_category(letter);
    if (category >= UTF8PROC_CATEGORY_ND && category <= UTF8PROC_CATEGORY_PC)
        return SPACED;
    if (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_LO)
        return BETWEEN_WORDS;
    for (int at = 0; at < COUNT_OF(unspaced) && letter >= unspaced[at].first; at++)
        if (letter <= unspaced[at].last)
            return UNSPACED;
    return SPACED;
}

/* Unicode's NFKC with case folding, and without invisible characters. */
static span fold(arena *memory, span text) {
    char *copy = text_from(memory, text);
    size_t plain = 0;
    for (; plain < text.length && isascii(text.start[plain]); plain++)
        copy[plain] = (char)tolower(text.start[plain]);
    if (plain == text.length)
        return (span){copy, plain};
    utf8proc_uint8_t *folded = NULL;
    utf8proc_ssize_t length = utf8proc_map(
        (const uint8_t *)text.start, (utf8proc_ssize_t)text.length, &folded,
        UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
    if (length < 0)
        return span_of("");
    arena_defer(memory, free, folded);
    return (span){(const char *)folded, (size_t)length};
}

/* Steps over one character as a reader sees it, with its marks, and gives its kind. */
static letter_kind step(const char **at, const char *end) {
    int32_t letter;
    *at += utf8proc_iterate((const uint8_t *)*at, end - *at, &letter);
    letter_kind kind = kind_of(letter);
    for (int32_t state = 0, next; *at < end && !isascii(**at); letter = next) {
        utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)*at, end - *at, &next);
        if (utf8proc_grapheme_break_stateful(letter, next, &state))
            break;
        *at += length;
    }
    return kind;
}

static void add(arena *memory, term_list *self, const char *start, const char *end) {
    if (end > start)
        PUSH(memory, self->each, self->count) = (span){start, (size_t)(end - start)};
}

static term_list cut_words(arena *memory, span text) {
    term_list found = {0};
    const char *end = text.start + text.length;
    const char *run = text.start; /* where the characters of this kind began */
    const char *last = run;       /* where the one before this began */
    letter_kind before = BETWEEN_WORDS;
    for (const char *at = text.start; last < end;) {
        const char *start = at;
        letter_kind kind = at < end ? step(&at, end) : BETWEEN_WORDS;
        if (kind == UNSPACED && before == UNSPACED)
            add(memory, &found, last, at);
        if (kind != before && (before == SPACED || (before == UNSPACED && run == last)))
            add(memory, &found, run, start);
        if (kind != before)
            run = start;
        before = kind;
        last = start;
    }
    return found;
}

static void add_trimmed(arena *memory, term_list *self, span piece) {
    const char *start = piece.start;
    const char *end = start + piece.length;
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    add(memory, self, start, end);
}

term_list pieces_of(arena *memory, span text, const char *separator) {
    term_list found = {0};
    size_t width = strlen(separator);
    while (text.length) {
        const char *next = memmem(text.start, text.length, separator, width);
        size_t length = next ? (size_t)(next - text.start) : text.length;
        add_trimmed(memory, &found, (span){text.start, length});
        length += next ? width : 0;
        text = (span){text.start + length, text.length - length};
    }
    return found;
}

term_list terms_of(arena *memory, span text, const char *separator) {
    if (!separator || !*separator)
        return cut_words(memory, fold(memory, text));
    term_list pieces = pieces_of(memory, text, separator);
    term_list found = {0};
    for (int32_t at = 0; at < pieces.count; at++)
        add_trimmed(memory, &found, fold(memory, pieces.each[at]));
    return found;
}

term_list terms_in_runs(arena *memory, term_list terms, int longest) {
    term_list found = {0};
    for (int32_t at = 0; at < terms.count; at++) {
        span term = terms.each[at];
        const char *start = text_format(memory, " %.*s ", (int)term.length, term.start);
        const char *end = start + strlen(start);
        for (; start < end; step(&start, end)) {
            const char *stop = start;
            step(&stop, end);
            for (int length = 2; length <= longest && stop < end; length++) {
                step(&stop, end);
                add(memory, &found, start, stop);
            }
        }
    }
    return found;
}
