#include "pipes/dictionary.h"

#include <stdatomic.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* The index is an open-addressed table, built only when a search needs it. A slot holds the upper
 * half of a word's hash above its code + 1, so most wrong words cost no look at their bytes. */

dictionary *dictionary_new(arena *memory, const char *space) {
    static _Atomic uint64_t made;
    dictionary *self = NEW(memory, dictionary, 1);
    self->space = text_from(memory, span_of(space ? space : ""));
    self->ends = NEW(memory, int64_t, 16);
    self->bytes = NEW(memory, char, 64);
    self->memory = memory;
    self->serial = ++made;
    return self;
}

static uint64_t hash_of(span word) {
    return XXH3_64bits(word.start, word.length) & ~(uint64_t)UINT32_MAX;
}

/* The slot that holds the word, or the empty one where it belongs. */
static uint64_t *slot_of(const dictionary *self, span word, uint64_t hash) {
    for (uint32_t at = (uint32_t)(hash >> 32);; at++) {
        uint64_t *slot = &self->slots[at & self->slot_mask];
        if (!*slot || ((*slot ^ hash) >> 32 == 0 &&
                       span_equal(dictionary_word(self, (int32_t)((uint32_t)*slot - 1)), word)))
            return slot;
    }
}

void dictionary_index(dictionary *self) {
    if ((uint32_t)self->count >= self->slot_mask / 2) {
        uint64_t size = 64;
        while (size < 3 * (uint64_t)self->count && size <= UINT32_MAX)
            size *= 2;
        arena_free(self->slots);
        self->slots = NEW(self->memory, uint64_t, size);
        self->slot_mask = (uint32_t)(size - 1);
        self->indexed = 0;
    }
    for (; self->indexed < self->count; self->indexed++) {
        span word = dictionary_word(self, self->indexed);
        uint64_t hash = hash_of(word);
        *slot_of(self, word, hash) = hash | (uint64_t)(self->indexed + 1);
    }
}

int32_t dictionary_append(dictionary *self, span word) {
    size_t start = (size_t)self->ends[self->count];
    self->bytes = arena_reserve(self->memory, self->bytes, start + word.length, 1);
    self->ends = arena_reserve(self->memory, self->ends, (size_t)self->count + 2, sizeof(int64_t));
    if (word.length)
        memcpy(self->bytes + start, word.start, word.length);
    self->ends[self->count + 1] = (int64_t)(start + word.length);
    return self->count++;
}

int32_t dictionary_add(dictionary *self, span word) {
    dictionary_index(self);
    uint64_t hash = hash_of(word);
    uint64_t *slot = slot_of(self, word, hash);
    if (!*slot) {
        *slot = hash | (uint64_t)(dictionary_append(self, word) + 1);
        self->indexed++;
    }
    return (int32_t)((uint32_t)*slot - 1);
}

void dictionary_add_all(dictionary *self, const span *words, int64_t count, int32_t *codes) {
    for (int64_t each = 0; each < count; each++)
        codes[each] = words[each].start ? dictionary_add(self, words[each]) : NO_CODE;
}

int32_t dictionary_find(dictionary *self, span word) {
    dictionary_index(self);
    return (int32_t)((uint32_t)*slot_of(self, word, hash_of(word)) - 1);
}

/* Most comparisons are settled by a word's first eight bytes, read as one big-endian number. */
typedef struct {
    uint64_t start;
    int32_t code;
} sort_key;

static int compare_keys(const void *first, const void *second, void *words) {
    const sort_key *left = first;
    const sort_key *right = second;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return span_compare(dictionary_word(words, left->code), dictionary_word(words, right->code));
}

int32_t *dictionary_order(arena *memory, const dictionary *self) {
    SCRATCH(scratch);
    sort_key *keys = NEW(scratch, sort_key, self->count);
    for (int32_t code = 0; code < self->count; code++) {
        span word = dictionary_word(self, code);
        uint64_t start = 0;
        memcpy(&start, word.start, word.length < sizeof start ? word.length : sizeof start);
        keys[code] = (sort_key){__builtin_bswap64(start), code};
    }
    qsort_r(keys, (size_t)self->count, sizeof *keys, compare_keys, (void *)self);
    int32_t *order = NEW(memory, int32_t, self->count);
    for (int32_t i = 0; i < self->count; i++)
        order[i] = keys[i].code;
    return order;
}

void alignment_update(alignment *self, const dictionary *from) {
    if (self->from_serial != from->serial)
        self->count = 0;
    self->from_serial = from->serial;
    self->codes = arena_reserve(self->memory, self->codes, (size_t)from->count, sizeof(int32_t));
    for (; self->count < from->count; self->count++) {
        span word = dictionary_word(from, self->count);
        self->codes[self->count] =
            self->add ? dictionary_add(self->to, word) : dictionary_find(self->to, word);
    }
}
