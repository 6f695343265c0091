/* A network's named parameters. One function declares them, for training and for loading alike:
 *
 *     static towers declare(nn_network *network, const sizes *of) {
 *         return (towers){.users = nn_table_new(network, "users", of->users, 64, 0.01),
 *                         .hidden = nn_layer_new(network, "hidden", 64, 32)};
 *     }
 */
#pragma once

#include "pipes/parts.h"

typedef struct {
    const char *name;
    int32_t rows;
    int32_t width;
    float *values; /* [rows, width] */
    int position;  /* in its network */

    /* These may be changed until the first tape is made. */
    bool fixed;   /* saved, but given no gradient */
    bool frozen;  /* fixed, and no running figure either: training keeps no copy of it */
    bool by_rows; /* a step changes only the rows it used; for nn_embed and nn_sparse_dense alone */
    bool decays;  /* weight decay applies */

    /* For the weights of nn_dense; these may be changed between steps. */
    bool halves;                   /* its products are in bfloat16, if the processor has that */
    const struct quantized *bytes; /* if not NULL, stands for it where no gradient is wanted */
} nn_parameter;

typedef struct {
    arena *memory;
    uint64_t seed;
    const parts *saved; /* NULL for a new network */
    const char *fault;  /* why the first parameter that could not be loaded was not */
    int count;
    nn_parameter **parameters; /* [count] */
} nn_network;

/* Its parameters start at random, from the seed and their position. */
nn_network *nn_network_new(arena *memory, uint64_t seed);
/* Its parameters are the tensors of `saved`, not copies. Declare them, then call nn_network_check
 * before any other use: one that is missing or of another shape has no values. */
nn_network *nn_network_open(arena *memory, const parts *saved);
status nn_network_check(const nn_network *self);
/* Names every parameter in `tree` as f4 [rows, width], without copying. */
void nn_network_put(const nn_network *self, parts *tree);

/* How many numbers its parameters have, but for the frozen ones. */
double nn_network_weights(const nn_network *self);

/* Gives a parameter the values of another of its shape. */
void nn_parameter_copy(nn_parameter *self, const nn_parameter *from);

/* Starts normal around `mean`; a deviation of 0 gives a constant. The name is copied. */
nn_parameter *nn_parameter_new(nn_network *network, const char *name, int32_t rows, int32_t width,
                               double mean, double deviation);
/* A parameter around 0 that is updated `by_rows`. */
nn_parameter *nn_table_new(nn_network *network, const char *name, int32_t rows, int32_t width,
                           double deviation);
/* LAYER/NAME [rows, width], which starts with Glorot's deviation, sqrt(2 / (rows + width)). */
nn_parameter *nn_weights_new(nn_network *network, const char *layer, const char *name, int32_t rows,
                             int32_t width);
/* LAYER/NAME [1, width], which starts as a constant and does not decay. */
nn_parameter *nn_row_new(nn_network *network, const char *layer, const char *name, int32_t width,
                         double start);

typedef struct {
    nn_parameter *weights; /* NAME/weights [inputs, outputs]: the transpose of PyTorch's */
    nn_parameter *bias;    /* NAME/bias [1, outputs], or NULL */
} nn_layer;

/* Weights start with Glorot's deviation, and the bias at 0. */
nn_layer nn_layer_new(nn_network *network, const char *name, int32_t inputs, int32_t outputs);

typedef struct {
    nn_parameter *gain; /* NAME/gain [1, width] */
    nn_parameter *bias; /* NAME/bias [1, width] */
    nn_parameter *mean; /* NAME/mean and NAME/variance, likewise; for batch normalisation only */
    nn_parameter *variance;
    float epsilon; /* added to the variance; 1e-5 at first */
} nn_norm;

nn_norm nn_layer_norm_new(nn_network *network, const char *name, int32_t width);
nn_norm nn_batch_norm_new(nn_network *network, const char *name, int32_t width);
