#include "filters/math/ordered_set.h"

ordered_set ordered_set_new(arena *memory, int32_t limit) {
    int32_t words = limit / SET_WORD_BITS + 1;
    int32_t length = words / SET_WORD_BITS + 1;
    return (ordered_set){NEW(memory, uint64_t, words), NEW(memory, uint64_t, length), length};
}

int32_t ordered_set_drain(const ordered_set *self, int32_t *ascending) {
    int32_t count = 0;
    for (int32_t at = 0; at < self->length; at++) {
        for (uint64_t used = self->summary[at]; used != 0; used &= used - 1) {
            int32_t word = at * SET_WORD_BITS + __builtin_ctzll(used);
            for (uint64_t left = self->words[word]; left != 0; left &= left - 1)
                ascending[count++] = word * SET_WORD_BITS + __builtin_ctzll(left);
            self->words[word] = 0;
        }
        self->summary[at] = 0;
    }
    return count;
}
