#include "filters/serve/search.h"

#include "pipes/cut.h"

#include <ctype.h>
#include <sys/param.h>
#include <utf8proc.h>

struct search {
    const model *trained;
    dictionary *folded; /* the names, in the order of by_popularity */
};

typedef enum { NO_MATCH, WITHIN_WORDS, STARTS_WORDS, STARTS_NAME, WHOLE_NAME, SAME_ID } closeness;

/* No letter decomposes into more, and none of those takes more bytes. */
enum { LONGEST_DECOMPOSITION = 18, LONGEST_LETTER = 4 };

/* Letters that Unicode does not take apart, though people type them so. */
static const struct {
    int32_t letter;
    const char *plain;
} spellings[] = {{U'ø', "o"}, {U'ł', "l"},  {U'đ', "d"},  {U'ð', "d"},  {U'ħ', "h"},
                 {U'ı', "i"}, {U'æ', "ae"}, {U'œ', "oe"}, {U'þ', "th"}, {U'’', "'"}};

/* Those of Latin, Greek and Cyrillic, and the vowel points of Hebrew and Arabic. Other marks, such
 * as the vowels of Hindi and Thai or the voicing of kana, are part of the spelling. */
static bool is_accent(int32_t letter) {
    return letter >= 0x300 && letter < 0x700 && utf8proc_category(letter) == UTF8PROC_CATEGORY_MN;
}

static char *put_letter(char *to, int32_t letter) {
    for (int at = 0; at < COUNT_OF(spellings); at++)
        if (spellings[at].letter == letter)
            return mempcpy(to, spellings[at].plain, strlen(spellings[at].plain));
    return is_accent(letter) ? to : to + utf8proc_encode_char(letter, (uint8_t *)to);
}

static char *put_folded(char *to, int32_t letter) {
    int32_t pieces[LONGEST_DECOMPOSITION];
    utf8proc_ssize_t count = utf8proc_decompose_char(
        letter, pieces, COUNT_OF(pieces),
        UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE, NULL);
    for (int at = 0; at < MIN(count, COUNT_OF(pieces)); at++)
        to = put_letter(to, pieces[at]);
    return to;
}

/* The text without case or accents. It is written to `*buffer`, which grows as needed. */
static span fold(arena *memory, char **buffer, span text) {
    *buffer =
        arena_reserve(memory, *buffer, text.length + 1, LONGEST_DECOMPOSITION * LONGEST_LETTER);
    char *to = *buffer;
    for (size_t at = 0; at < text.length;) {
        int32_t letter;
        utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)text.start + at,
                                                   (utf8proc_ssize_t)(text.length - at), &letter);
        at += (size_t)MAX(length, 1);
        if (length == 1)
            *to++ = (char)(isspace(letter) ? ' ' : tolower(letter));
        else if (length > 1)
            to = put_folded(to, letter);
    }
    return (span){*buffer, (size_t)(to - *buffer)};
}

const search *search_new(arena *memory, const model *trained, const column *names,
                         const column *texts) {
    SCRATCH(scratch);
    search *self = NEW(memory, search, 1);
    *self = (search){trained, dictionary_new(memory, "")};
    char *buffer = NULL;
    for (int32_t place = 0; place < trained->items->count; place++) {
        int32_t item = trained->by_popularity[place];
        const column *known = names && names->codes[item] != NO_CODE ? names : texts;
        span name = known && known->codes[item] != NO_CODE
                        ? dictionary_word(known->words, known->codes[item])
                        : dictionary_word(trained->items, item);
        dictionary_append(self->folded, fold(scratch, &buffer, name));
    }
    return self;
}

/* Takes the first word off `rest`; an empty one after the last. */
static span next_word(span *rest) {
    const char *end = rest->start + rest->length;
    const char *first = rest->start;
    while (first < end && *first == ' ')
        first++;
    const char *after = first;
    while (after < end && *after != ' ')
        after++;
    *rest = (span){after, (size_t)(end - after)};
    return (span){first, (size_t)(after - first)};
}

static closeness word_in(span name, span word) {
    const char *end = name.start + name.length;
    closeness best = NO_MATCH;
    for (const char *at = name.start;
         (at = memmem(at, (size_t)(end - at), word.start, word.length)); at++) {
        if (at == name.start || at[-1] == ' ' || ispunct((unsigned char)at[-1]))
            return STARTS_WORDS;
        best = WITHIN_WORDS;
    }
    return best;
}

static closeness closeness_of(span name, span text) {
    if (span_starts_with(name, text))
        return name.length == text.length && text.length > 0 ? WHOLE_NAME : STARTS_NAME;
    closeness worst = STARTS_WORDS;
    for (span word; worst != NO_MATCH && (word = next_word(&text)).length > 0;) {
        closeness found = word_in(name, word);
        worst = MIN(worst, found);
    }
    return worst;
}

ranked_list search_find(const search *self, arena *memory, span text, const list_rules *rules) {
    const model *trained = self->trained;
    int32_t named = dictionary_find(trained->items, text);
    char *buffer = NULL;
    text = fold(memory, &buffer, text);
    shortlist *best = shortlists_new(memory, 1, MIN(rules->length, trained->items->count));
    for (int32_t place = 0; place < trained->items->count; place++) {
        int32_t item = trained->by_popularity[place];
        if (rules->denied && rules->denied[item])
            continue;
        closeness found =
            item == named ? SAME_ID : closeness_of(dictionary_word(self->folded, place), text);
        if (found != NO_MATCH)
            shortlist_offer(best, place, (float)found);
        if (text.length == 0 && best->count == best->capacity)
            break; /* all match alike, and the rest are less popular */
    }
    shortlist_sort(best);
    for (int32_t at = 0; at < best->count; at++)
        best->entries[at].item = trained->by_popularity[best->entries[at].item];
    return (ranked_list){best->count, best->count, best->entries};
}
