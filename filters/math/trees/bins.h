/* Numbers as bytes: each input's range is cut into bins, which is all that a tree needs to know.
 *
 * A value's code is how many of its input's cuts it reaches. The first cut is below every number,
 * so code 0 is for NaN alone, and a tree can set missing values apart with one split. */
#pragma once

#include "pipes/parts.h"

enum { MOST_BINS = UINT8_MAX };

typedef struct {
    int32_t inputs;
    int32_t *starts; /* [inputs + 1]: input i has cuts[starts[i] .. starts[i + 1]), ascending */
    float *cuts;
} bins;

/* The highest code that the input can have. */
static inline int32_t bins_of_input(const bins *self, int32_t input) {
    return self->starts[input + 1] - self->starts[input];
}

/* At most `most` bins for each input, that hold about as many of the sampled rows each. A value
 * too common for that gets a bin to itself. Uses threads. values: [rows, inputs]; sample: [count]
 */
bins bins_choose(arena *memory, const float *values, int32_t inputs, const int32_t *sample,
                 int32_t count, int32_t most);

/* Starts no threads. values: [count, inputs]; codes: [inputs, stride], the first `count` of each */
void bins_encode(const bins *self, const float *values, int32_t count, uint8_t *codes,
                 int64_t stride);

/* Stores copies. */
void bins_put(parts *tree, const bins *self);
status bins_get(const parts *tree, int32_t inputs, bins *found);
/* Whether starts [count + 1] cut 0 .. total) into runs of at most `longest`. */
bool starts_are_sound(const int32_t *starts, int64_t count, int64_t total, int32_t longest);
