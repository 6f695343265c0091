/* The one training loop: shuffled batches, threads, validation, early stopping, learning curves
 * and checkpoints. The same seed and thread count give the same bytes, interrupted or not.
 *
 * In a stage with ranks, all call it with the same lesson, and all end with the same weights. */
#pragma once

#include "filters/math/random.h"
#include "filters/nn/optimizer.h"
#include "pipes/option.h"

typedef struct {
    int64_t epochs;
    int64_t batch;
    double learning_rate;
    double l2;
    nn_optimizer_kind optimizer;
    int64_t patience;
    const char *resume;
} nn_settings;

/* The option rows for an nn_settings called `member` in the struct `type`, with their defaults. */
#define NN_OPTIONS(type, member, most_epochs, batch_size, rate, waits)                             \
    OPTION_IN(KIND_INT, type, member, epochs, #most_epochs, .min = 1, .max = 1e6,                  \
              .help = "most passes over the training data"),                                       \
        OPTION_IN(KIND_INT, type, member, batch, #batch_size, .min = 1, .max = 1 << 24,            \
                  .help = "examples in each gradient step"),                                       \
        OPTION_IN(KIND_REAL, type, member, learning_rate, #rate, .above = true,                    \
                  .help = "size of each gradient step"),                                           \
        OPTION_IN(KIND_CHOICE, type, member, optimizer, "adamw", .choices = nn_optimizer_names,    \
                  .help = "adamw, sgd, or momentum (sgd with a momentum of 0.9)"),                 \
        OPTION_IN(KIND_INT, type, member, patience, #waits,                                        \
                  .help = "stop after this many validations without a better one; 0 never stops"), \
        OPTION_IN(KIND_INPUT, type, member, resume, NULL,                                          \
                  .help = "a checkpoint to go on from, as kept when training diverges")
/* Apart, since a model may have a penalty of its own to describe. */
#define NN_OPTION_L2(type, member, value, text)                                                    \
    OPTION_IN(KIND_REAL, type, member, l2, #value, .help = (text))

/* One thread's share of a batch, or a piece of that. */
typedef struct {
    int32_t count;           /* at least 1 */
    const int64_t *examples; /* [count] */
    generator draws;         /* its own, for sampling */
    int64_t epoch;           /* from 1 */
} nn_batch;

typedef struct {
    nn_network *network;
    int64_t examples; /* numbered from 0; an epoch visits each once */
    uint64_t seed;
    void *context;

    /* The mean loss of these examples. Several threads call it at once, each with its own tape. */
    nn_value *(*loss)(void *context, nn_tape *tape, nn_batch *batch);
    /* Batches are not split: one tape takes each, and threads work inside its operations. For
     * models whose cost is the graph's rather than the batch's. Ranks divide nn_propagate. */
    bool whole_batches;
    int32_t least_share; /* the fewest examples worth a thread of their own; 0 means 128 */
    /* A thread takes a larger share in pieces, and adds up their gradients: activations then stay
     * in the cache, or fit in memory. 0 means whole. */
    int32_t largest_piece;
    /* If not NULL, threads get shares of even cost, and not of even size. Each cost is above 0. */
    double (*cost)(void *context, int64_t example);
    double dearest_piece; /* with `cost`: a piece of several examples costs no more than this */
    /* `loss` includes the l2 term. Otherwise l2 is the optimiser's weight decay. */
    bool own_penalty;
    double clip; /* the longest gradient allowed; 0 for any */
    /* For a lesson that follows another on the same network: its epochs are numbered on from here,
     * and `resume` does not apply to it. The optimiser starts afresh. */
    int64_t epochs_before;
    /* Stands for the examples, and for how some were held out. `resume` refuses weights that
     * learned from others, which might be today's test rows. NULL for a model without that option.
     */
    const char *subject;

    /* The callbacks below may be NULL, and may use threads. So that training can resume, none may
     * depend on what an earlier epoch left in `context`, nor `begin_epoch` on the weights. */

    void (*begin_epoch)(void *context, int64_t epoch, uint64_t seed);
    /* What to multiply the learning rate by, once this share of all steps is done. */
    double (*pace)(double done);
    /* Judges the weights on held-out data; the best are left at the end. NaN is divergence.
     * Of several ranks, only the lead calls it, and `spoiled`. */
    double (*validate)(void *context);
    const char *curve;      /* the name of the loss's curve; NULL for "loss" */
    const char *measure;    /* its curve's name, such as "validation ndcg@10" */
    bool lower_is_better;   /* as for an error */
    int64_t validate_every; /* epochs; 0 means 1. The last epoch is always judged. */
    /* For a lesson that follows another, asked at its end. If so, its work is undone. */
    bool (*spoiled)(void *context);
} nn_lesson;

typedef struct {
    int64_t epochs;     /* that were run; neither counts `epochs_before` */
    int64_t best_epoch; /* whose weights are left */
    double best;        /* its validation figure, or NaN */
    bool untouched;     /* `resume` brought all the epochs, so no step was taken */
} nn_outcome;

/* Refuses, with advice, if training diverges. `outcome` may be NULL. */
status nn_train(const nn_lesson *lesson, const nn_settings *with, nn_outcome *outcome);
/* The memory that this many weights take while they train, without the activations. */
double nn_train_bytes(double weights);

/* For `pace`: from 1 down to 0 in a line. */
double nn_pace_linear(double done);
