#include "filters/math/random.h"

#include <math.h>

/* Box and Muller: sqrt(-2 ln u) cos(2 pi v), with u in (0, 1]. */
double random_normal(generator *self) {
    double radius = sqrt(-2 * log(1 - random_uniform(self)));
    return radius * cos(2 * M_PI * random_uniform(self));
}

static void swap_bytes(char *restrict left, char *restrict right, size_t size) {
    for (size_t at = 0; at < size; at++) {
        char held = left[at];
        left[at] = right[at];
        right[at] = held;
    }
}

void random_shuffle(generator *self, void *elements, size_t count, size_t size) {
    char *bytes = elements;
    for (size_t left = count; left > 1; left--) {
        size_t chosen = random_below(self, left);
        if (chosen != left - 1) {
            swap_bytes(bytes + chosen * size, bytes + (left - 1) * size, size);
        }
    }
}

permutation permutation_new(uint64_t seed, uint64_t count) {
    enum { LEAST_BITS = 8 }; /* fewer would mix poorly */
    permutation self = {.count = count, .bits = LEAST_BITS};
    while (self.bits < 63 && (uint64_t)1 << self.bits < count)
        self.bits++;
    for (size_t turn = 0; turn < sizeof self.keys / sizeof *self.keys; turn++)
        self.keys[turn] = random_hash(seed, turn);
    return self;
}

/* Each turn is one-to-one on numbers of so many bits. Following a cycle until it comes back below
 * the count keeps it so. */
uint64_t permutation_at(const permutation *self, uint64_t position) {
    uint64_t mask = ((uint64_t)1 << self->bits) - 1;
    do {
        for (size_t turn = 0; turn < sizeof self->keys / sizeof *self->keys; turn++) {
            position = (position + self->keys[turn]) * (self->keys[turn] >> 24 | 1) & mask;
            position ^= position >> (self->bits / 2);
        }
    } while (position >= self->count);
    return position;
}
