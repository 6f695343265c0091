/* For writing an operation, in any file:
 *
 *     static void double_forward(nn_value *self, nn_rows part) {
 *         floats_scale(nn_row(self, part.first), nn_row(self->inputs[0], part.first), 2,
 *                      nn_size(self, part), false);
 *     }
 *     static void double_backward(nn_value *self, nn_rows part) {
 *         nn_value *input = self->inputs[0];
 *         floats_scale(nn_slope(input, part.first), nn_slope(self, part.first), 2,
 *                      nn_size(self, part), input->begun);
 *     }
 *     nn_value *nn_double(nn_value *input) {
 *         static const nn_operation doubling = {double_forward, double_backward};
 *         return nn_apply(&doubling, input->rows, input->width, NN_INPUTS(input), NULL);
 *     }
 *
 * Give each operation a case in tests/filters/nn/cases.c, which checks it by finite differences. */
#pragma once

#include "filters/nn/tape.h"

#include <string.h>

/* The rows first .. end), which are share `share` of `shares`. */
typedef struct {
    int32_t first;
    int32_t end;
    int share;
    int shares;
} nn_rows;

typedef void nn_pass(nn_value *self, nn_rows part);

typedef struct nn_operation {
    /* Fills these rows of `self->values`. Threads share the rows of a large result. */
    nn_pass *forward;
    /* From these rows of `self->gradient`, which it may overwrite, gives each input that `learns`
     * its gradient: added to what is there if the input's has `begun`, and otherwise written in
     * full. It is called only if some input learns. */
    nn_pass *backward;
    bool reads_inputs; /* `backward` reads the inputs' values, */
    bool reads_result; /* or its own */
    /* Each pass is called once, with all rows: for when a row of the result touches other rows of
     * an input. It may use threads itself, through nn_spread or nn_threads. */
    bool whole_forward;
    bool whole_backward;
} nn_operation;

/* A list that ends in NULL. */
#define NN_INPUTS(...) ((nn_value *const[]){__VA_ARGS__, NULL})

/* Makes a result [rows, width] and runs the forward pass. `state` is NULL or from NN_STATE. */
nn_value *nn_apply(const nn_operation *operation, int32_t rows, int32_t width,
                   nn_value *const *inputs, void *state);
/* A copy that lasts for the step: `NN_STATE(tape, scaling, .factor = 2)` */
#define NN_STATE(tape, type, ...)                                                                  \
    ((type *)memcpy(nn_scratch(tape, sizeof(type)), &(type){__VA_ARGS__}, sizeof(type)))

static inline float *nn_row(const nn_value *self, int64_t row) {
    return self->values + row * self->width;
}

/* A row of the gradient. */
static inline float *nn_slope(const nn_value *self, int64_t row) {
    return self->gradient + row * self->width;
}

/* How many numbers these rows hold. */
static inline int64_t nn_size(const nn_value *self, nn_rows part) {
    return (int64_t)(part.end - part.first) * self->width;
}

/* How many it has in all. */
static inline int64_t nn_whole_size(const nn_value *self) {
    return (int64_t)self->rows * self->width;
}

/* How many threads are worth starting for a pass over this many numbers. */
int nn_threads(const nn_tape *self, int64_t work);
/* Calls `pass` for even shares of 0 .. rows), on nn_threads(work) threads. */
void nn_spread(nn_value *self, nn_pass *pass, int32_t rows, int64_t work);

/* The next three, and nn_scratch, are not for a pass that threads share. */

/* Zeroes a gradient that has not begun, for a backward pass that only adds to it. */
float *nn_sums(nn_value *input);
/* Gives back a block from nn_scratch before the step ends. */
void nn_scratch_free(nn_tape *self, void *block);
/* A new random seed, which depends on the step's seed and on how many were drawn before. */
uint64_t nn_draw(nn_tape *self);
