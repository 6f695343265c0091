/* A network's layers as users write them, one line each:
 *
 *     KIND [NUMBER...] [ACTIVATION] [FLAG...] [OPTION=VALUE...]
 *     gat 32 heads=4 relu dropout=0.5
 */
#pragma once

#include "filters/math/layers/activation.h"
#include "pipes/option.h"

enum { MOST_LAYERS = 64, WIDEST_LAYER = 8192, FROM_INPUT = -1, FROM_NOWHERE = -2 };

typedef enum {
    LAYER_PLAIN, /* nothing but the steps that may follow any layer, as in `dropout 0.5` */
    LAYER_EMBED,
    LAYER_DENSE,
    LAYER_GCN,
    LAYER_SAGE,
    LAYER_CHEB,
    LAYER_GAT,
    LAYER_ATTENTION,
} layer_kind;

typedef struct {
    layer_kind kind;
    int64_t width; /* of each head, for GAT */
    int64_t heads;
    bool mean;
    double attention_dropout;
    int64_t neighbors;
    int64_t k;

    /* What follows the layer itself, in this order. */
    bool batch_norm;
    activation activation;
    int added;  /* the earlier layer whose result is added; or FROM_INPUT, or FROM_NOWHERE */
    int joined; /* likewise, the one that is put beside it */
    double dropout;
    int pieces; /* how many results stand side by side in its own */

    /* As they were written. */
    bool residual;
    const char *add;
    const char *join;
    const char *name;
} layer_plan;

typedef struct {
    int count;
    layer_plan *layers; /* [count]: an `mlp` line gives one for each of its widths */
} architecture;

/* Refuses a bad line, and names it. */
status architecture_read(arena *memory, const text_list *lines, architecture *read);
