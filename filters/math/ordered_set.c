#include "filters/math/ordered_set.h"

ordered_set ordered_set_new(arena *memory, int32_t limit) {
    ordered_set self = {0};
    int32_t words = limit;
    do {
        words = (words - 1) / SET_WORD_BITS + 1;
        self.levels[self.depth++] = NEW(memory, uint64_t, words);
    } while (words > 1);
    return self;
}

/* Moves the numbers under one word to `out`, and gives their end. */
static int32_t *drain_word(const ordered_set *self, int level, int32_t word, int32_t *out) {
    for (uint64_t left = self->levels[level][word]; left != 0; left &= left - 1) {
        int32_t below = word * SET_WORD_BITS + __builtin_ctzll(left);
        if (level == 0)
            *out++ = below;
        else
            out = drain_word(self, level - 1, below, out);
    }
    self->levels[level][word] = 0;
    return out;
}

int32_t ordered_set_drain(const ordered_set *self, int32_t *ascending) {
    return (int32_t)(drain_word(self, self->depth - 1, 0, ascending) - ascending);
}
