/* What the neural recommenders share, so that each is its options, parameters and forward pass.
 *
 * An example is a liked pair, with some items that its user has not liked. Training first holds a
 * few pairs out, and stops when the model no longer gets better at ranking them. From its best
 * weights it then goes on briefly with all pairs. */
#pragma once

#include "filters/models/model.h"
#include "filters/nn/loop.h"

typedef struct {
    nn_settings loop; /* `batch` counts liked pairs; if it is UNSET, it grows with their number */
    int64_t negatives;
    double validation;
} neural_settings;

/* The option rows for a neural_settings called `shared` in the struct `type`, with their defaults.
 * Add NN_OPTION_L2(type, shared.loop, ...). */
#define NEURAL_OPTIONS(type, epochs, batch, rate, patience, drawn, held_out)                       \
    NN_OPTIONS(type, shared.loop, epochs, batch, rate, patience),                                  \
        NEURAL_OPTION(KIND_INT, type, negatives, #drawn, .min = 1, .max = 4096,                    \
                      .help = "items that the user has not liked, drawn for each liked pair"),     \
        NEURAL_OPTION_VALIDATION(type, held_out)
#define NEURAL_OPTION_VALIDATION(type, held_out)                                                   \
    NEURAL_OPTION(KIND_REAL, type, validation, #held_out, .max = 0.5,                              \
                  .help = "share of some users' liked items that is held out at first, to "        \
                          "find when to stop; 0 trains for all of `epochs`")
#define NEURAL_OPTION(of_kind, type, field, text, ...)                                             \
    {                                                                                              \
        .name = #field, .kind = (of_kind), .settings_size = sizeof(type), .fallback = (text),      \
        .offset = offsetof(type, shared.field), __VA_ARGS__                                        \
    }

/* One thread's share of a batch. It lasts for the step. */
typedef struct {
    int32_t count;
    int32_t negatives;
    const int64_t *entries; /* [count]: each pair's place in the `liked` that was last read */
    const int32_t *users;   /* [count] */
    /* [1 + negatives, count]: the liked items, then the negatives. These are uniform over the items
     * that the user has not liked, or over all if there are none. */
    const int32_t *items;
    generator *draws; /* for any further sampling */
} neural_batch;

/* How many items it holds. */
static inline int32_t neural_batch_size(const neural_batch *self) {
    return self->count * (1 + self->negatives);
}

/* For each of those items: where its user stands in `users`; and 1 if it is liked, else 0. */
int32_t *neural_batch_rows(nn_tape *tape, const neural_batch *batch);
float *neural_batch_targets(nn_tape *tape, const neural_batch *batch);
/* Draws a negative for each user, whose row is not empty. users, items: [count] */
void neural_negatives(const sparse *liked, const int32_t *users, int32_t count, generator *draws,
                      int32_t *items);

typedef struct {
    const model_kind *kind; /* validation goes through its `load` and `rank` */
    /* Give `network`, `context` and any of whole_batches, own_penalty, clip, begin_epoch, pace and
     * validate_every. The callbacks below get that context too. */
    nn_lesson lesson;
    int32_t most_judged; /* users to validate on, if ranking is too slow for the usual 2,000 */

    /* Called before each phase with the only pairs that the model may read in it: build input
     * matrices and graphs here. They and `memory` last until the next call, and after the last
     * for as long as the training data. May be NULL. */
    void (*read)(void *context, arena *memory, const histories *taken);
    /* The mean loss. Unless batches are whole, several threads call it at once. */
    nn_value *(*loss)(void *context, nn_tape *tape, const neural_batch *batch);
    /* In place of `loss`, for a model that draws its own pairs. An example is then a user, who may
     * have liked nothing, and `batch` counts users. */
    nn_value *(*loss_of_users)(void *context, nn_tape *tape, nn_batch *users);
    /* Puts all that `load` needs in `weights`, from the parameters as they stand. Called for each
     * validation, and at the end. May use threads. */
    void (*store)(void *context, parts *weights);
} neural_model;

/* The work of a kind's `fit`. The network's memory must last as long as `weights`. */
status neural_fit(const neural_model *self, const training *data, const neural_settings *with,
                  parts *weights);
/* An nn_lesson's `subject`, for examples that are these pairs. */
const char *neural_subject(arena *memory, const sparse *pairs, uint64_t seed);
/* The memory that takes for a network of this many weights, without activations and `store`. */
double neural_bytes(const training *data, double weights);
/* That of activations and their gradients, if a step makes this many for each item of a batch. */
double neural_step_bytes(const training *data, const neural_settings *with, double floats);
