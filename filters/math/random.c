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
