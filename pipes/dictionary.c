#include "pipes/dictionary.h"

#include <endian.h>
#include <stdatomic.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* The index is an open-addressed table, built only when a search needs it. A search costs what
 * its cache misses cost, so a slot holds a short word itself, as most ids are, and only a long one
 * has to be compared with the dictionary's bytes. */
typedef struct dictionary_slot {
    uint64_t head;  /* a short word's first bytes, or a long one's hash */
    uint32_t tail;  /* a short word's last bytes, and in the top byte its length; or LONG_WORD */
    int32_t number; /* the code + 1; 0 in an empty slot */
} slot;

enum {
    LONGEST_SHORT_WORD = 11,
    LONG_WORD = (LONGEST_SHORT_WORD + 1) << 24,
    NO_WORD = (LONGEST_SHORT_WORD + 2) << 24, /* matches no slot */
    GROUP = 256,
};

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

static inline uint64_t four_bytes(const char *at) {
    uint32_t bytes = 0;
    memcpy(&bytes, at, sizeof bytes);
    return le32toh(bytes);
}

/* Reads that overlap cover a word of any length without a loop. */
__attribute__((always_inline)) static inline slot key_of(span word) {
    const char *first = word.start;
    size_t length = word.length;
    if (length > LONGEST_SHORT_WORD)
        return (slot){XXH3_64bits(first, length), LONG_WORD};
    slot key = {.tail = (uint32_t)length << 24};
    if (length >= 4) {
        key.head = four_bytes(first) | four_bytes(first + (length < 8 ? length - 4 : 4)) << 32;
        key.tail |= (uint32_t)four_bytes(first + length - 4) >> 8;
    } else if (length > 0) {
        key.head =
            (uint8_t)first[0] | (uint8_t)first[length / 2] << 8 | (uint8_t)first[length - 1] << 16;
    }
    return key;
}

static inline uint32_t hash_of(slot key) {
    const uint64_t golden = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t mixed = (key.head ^ key.tail * golden) * golden;
    return (uint32_t)((mixed ^ mixed >> 32) * golden >> 32);
}

/* From `at` on, the first slot that has this key or is empty. */
static inline slot *probe(const dictionary *self, slot key, uint32_t at) {
    for (;; at++) {
        slot *found = &self->slots[at & self->slot_mask];
        if ((found->head == key.head && found->tail == key.tail) || !found->number)
            return found;
    }
}

/* The slot that holds the word, or the empty one where it belongs. */
static inline slot *slot_of(const dictionary *self, span word, slot key) {
    slot *found = probe(self, key, hash_of(key));
    while (key.tail == LONG_WORD && found->number &&
           !span_equal(dictionary_word(self, found->number - 1), word))
        found = probe(self, key, (uint32_t)(found - self->slots) + 1);
    return found;
}

void dictionary_index(dictionary *self) {
    if ((uint32_t)self->count >= self->slot_mask / 2) {
        uint64_t size = 64;
        while (size < 3 * (uint64_t)self->count && size <= UINT32_MAX)
            size *= 2;
        arena_free(self->slots);
        self->slots = NEW(self->memory, slot, size);
        self->slot_mask = (uint32_t)(size - 1);
        self->indexed = 0;
    }
    for (; self->indexed < self->count; self->indexed++) {
        span word = dictionary_word(self, self->indexed);
        slot key = key_of(word);
        key.number = self->indexed + 1;
        *slot_of(self, word, key) = key;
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
    slot key = key_of(word);
    slot *found = slot_of(self, word, key);
    if (!found->number) {
        key.number = dictionary_append(self, word) + 1;
        *found = key;
        self->indexed++;
    }
    return found->number - 1;
}

/* Each step is taken for the whole group before the next, so that its cache misses overlap. Logs
 * come in runs of one user, so a word like the one before it is not looked up. */
static void add_group(dictionary *self, const span *words, int count, int32_t *codes) {
    slot keys[GROUP]; /* of the runs */
    uint32_t hashes[GROUP];
    int32_t found[GROUP];
    int firsts[GROUP];
    int runs = 0;
    bool any_long = false;
    slot last = {.tail = UINT32_MAX};
    dictionary_index(self);
    for (int each = 0; each < count; each++) {
        slot key = words[each].start ? key_of(words[each]) : (slot){.tail = NO_WORD};
        keys[runs] = key;
        firsts[runs] = each;
        any_long |= key.tail == LONG_WORD;
        runs += (key.head != last.head) | (key.tail != last.tail) |
                (key.tail == LONG_WORD && key.head == last.head &&
                 !span_equal(words[each], words[each - 1]));
        last = key;
        codes[each] = runs - 1;
    }
    for (int run = 0; run < runs; run++) {
        hashes[run] = hash_of(keys[run]);
        __builtin_prefetch(&self->slots[hashes[run] & self->slot_mask]);
    }
    for (int run = 0; run < runs; run++)
        found[run] = probe(self, keys[run], hashes[run])->number - 1;
    for (int run = 0; any_long && run < runs; run++)
        if (found[run] != NO_CODE)
            __builtin_prefetch(dictionary_word(self, found[run]).start);
    for (int run = 0; run < runs; run++) {
        span word = words[firsts[run]];
        bool is_known =
            found[run] != NO_CODE &&
            (keys[run].tail != LONG_WORD || span_equal(dictionary_word(self, found[run]), word));
        if (!is_known && word.start)
            found[run] = dictionary_add(self, word);
    }
    for (int each = 0; each < count; each++)
        codes[each] = found[codes[each]];
}

void dictionary_add_all(dictionary *self, const span *words, int64_t count, int32_t *codes) {
    for (int64_t first = 0; first < count; first += GROUP)
        add_group(self, words + first, count - first < GROUP ? (int)(count - first) : GROUP,
                  codes + first);
}

int32_t dictionary_find(dictionary *self, span word) {
    dictionary_index(self);
    return slot_of(self, word, key_of(word))->number - 1;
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
