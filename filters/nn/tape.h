/* Matrices with reverse-mode gradients. Each operation (operations.h) computes its result at once
 * and notes on a tape how to pass gradients back, so a model states only its forward pass.
 *
 * A tape serves one thread at a time, and any number may share a network. It reuses its memory:
 * once it has seen a step of some size, it allocates nothing for another. */
#pragma once

#include "filters/nn/network.h"

typedef struct nn_tape nn_tape;
typedef struct nn_value nn_value;

enum { NN_MOST_INPUTS = 8 };

struct nn_value {
    nn_tape *tape;
    int32_t rows;
    int32_t width;
    float *values; /* [rows, width] */

    /* The rest is for those who write operations: see extend.h. */
    float *gradient; /* [rows, width] */
    bool learns;     /* a gradient is wanted */
    bool begun;      /* `gradient` holds a sum to add to; until then it holds rubbish */
    bool kept;       /* some backward pass reads `values` */
    bool borrowed;   /* `values` is not the tape's */
    const nn_parameter *parameter;
    const struct nn_operation *operation;
    void *state;
    int input_count;
    nn_value *inputs[NN_MOST_INPUTS];
    nn_value *earlier; /* on the tape */
};

typedef enum {
    NN_SCORING,  /* no gradients and no dropout; batch normalisation uses its running figures */
    NN_TRAINING, /* all three */
} nn_mode;

/* Declare all parameters first. Large operations use up to `threads`; with 1, none is started.
 * When scoring, a row's result is the same bits whatever the other rows and the threads. */
nn_tape *nn_tape_new(arena *memory, const nn_network *network, nn_mode mode, int threads);
/* Begins another step: every value, gradient and scratch block goes. Dropout draws from `seed`. */
void nn_tape_reset(nn_tape *self, uint64_t seed);
/* The same, but the parameters' gradients stay, and the next nn_backward adds to them. */
void nn_tape_continue(nn_tape *self, uint64_t seed);
nn_mode nn_tape_mode(const nn_tape *self);

/* Memory until the next reset, not zeroed. Whatever an operation is given by pointer, such as row
 * numbers or targets, must last until then too. */
void *nn_scratch(nn_tape *self, size_t bytes);
#define NN_NEW(tape, type, count) ((type *)nn_scratch(tape, (size_t)(count) * sizeof(type)))
void *nn_zeros(nn_tape *self, size_t bytes);
#define NN_ZEROS(tape, type, count) ((type *)nn_zeros(tape, (size_t)(count) * sizeof(type)))

/* The caller's numbers, not copied, and given no gradient. values: [rows, width] */
nn_value *nn_input(nn_tape *self, const float *values, int32_t rows, int32_t width);
/* A whole parameter as a value. */
nn_value *nn_use(nn_tape *self, const nn_parameter *parameter);

/* Says that no later operation takes this value, so that its memory can be used again at once
 * unless a backward pass needs it. Worth it for large values only. */
void nn_release(nn_value *self);
/* The same for all made after `input` and before `output`, which it returns: a layer's insides. */
nn_value *nn_release_between(const nn_value *input, nn_value *output);

/* Finds the gradient of weight * loss for every parameter in use. It uses up the tape's values, so
 * read them first. loss: [1, 1] */
void nn_backward(nn_value *loss, float weight);
/* The gradient that nn_backward found for one row of a parameter, or NULL if it is all zeros. */
const float *nn_gradient_row(const nn_tape *self, const nn_parameter *parameter, int32_t row);
