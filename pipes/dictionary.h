/* Distinct texts, kept byte for byte and numbered from 0 in the order they were added. */
#pragma once

#include "pipes/text.h"

enum { NO_CODE = -1, LONGEST_WORD = 1 << 20 };

typedef struct {
    const char *space; /* what the words name, such as "user" or "item"; "" for plain text */
    int32_t count;
    int64_t *ends; /* [count + 1]: word i is bytes[ends[i] .. ends[i + 1]) */
    char *bytes;

    arena *memory;
    uint64_t serial; /* differs between any two dictionaries of a process */
    struct dictionary_slot *slots;
    uint32_t slot_mask;
    int32_t indexed;
} dictionary;

dictionary *dictionary_new(arena *memory, const char *space);

/* Valid until the next word is added. */
static inline span dictionary_word(const dictionary *self, int32_t code) {
    return (span){self->bytes + self->ends[code],
                  (size_t)(self->ends[code + 1] - self->ends[code])};
}

/* The word's code, new if need be. */
int32_t dictionary_add(dictionary *self, span word);
/* As dictionary_add for each word in turn, and faster. A word without a start gives NO_CODE. */
void dictionary_add_all(dictionary *self, const span *words, int64_t count, int32_t *codes);
/* Adds a word that the caller knows to be new, without hashing it. */
int32_t dictionary_append(dictionary *self, span word);
/* The word's code, or NO_CODE. Call dictionary_index first to search from several threads. */
int32_t dictionary_find(dictionary *self, span word);
void dictionary_index(dictionary *self);
/* [count]: the codes, sorted by their words' bytes. */
int32_t *dictionary_order(arena *memory, const dictionary *self);

/* Translates one dictionary's codes to another's. Start it as `{.memory = ..., .to = ...}`. */
typedef struct {
    arena *memory;
    dictionary *to;
    bool add; /* add unknown words to `to`; otherwise they become NO_CODE */

    int32_t *codes; /* [count] */
    int32_t count;
    uint64_t from_serial;
} alignment;

/* Takes in the words that `from` gained since the last call; starts over if it is another one. */
void alignment_update(alignment *self, const dictionary *from);

static inline int32_t aligned_code(const alignment *self, int32_t code) {
    return code == NO_CODE ? NO_CODE : self->codes[code];
}
