/* The layers and losses. Shapes that do not agree are a mistake in the model, and abort. */
#pragma once

#include "filters/math/layers/activation.h"
#include "filters/math/sparse.h"
#include "filters/nn/tape.h"

/* kind(input weights + bias) */
nn_value *nn_dense(nn_value *input, nn_layer layer, activation kind);
enum { NN_MOST_BLOCKS = NN_MOST_INPUTS - 2 };
/* The same, of blocks side by side, which are not copied. The layer has a bias. */
nn_value *nn_dense_joined(nn_value *const *blocks, int count, nn_layer layer, activation kind);
/* The same, where the input is `count` rows of a sparse matrix: those listed, or the first if
 * `rows` is NULL. */
nn_value *nn_sparse_dense(nn_tape *tape, const sparse *input, const int32_t *rows, int32_t count,
                          nn_layer layer, activation kind);
/* left right', the product of every pair of rows: [left->rows, right->rows] */
nn_value *nn_products(nn_value *left, nn_value *right);
/* left right: [left->rows, right->width] */
nn_value *nn_times(nn_value *left, nn_value *right);
/* (I - A)^-1 (I + A), with A = free - free': orthogonal for any square `free`, and I for zeros. */
nn_value *nn_orthogonal(nn_value *free);

/* The listed rows, which may repeat: [count, width]. A negative number gives zeros. */
nn_value *nn_gather(nn_value *input, const int32_t *rows, int32_t count);
nn_value *nn_embed(nn_tape *tape, const nn_parameter *table, const int32_t *rows, int32_t count);
/* Side by side. There are at most NN_MOST_INPUTS. */
nn_value *nn_concatenate(nn_value *const *inputs, int count);
/* All their numbers in order, cut into rows of this width: it stacks values, and reshapes them. */
nn_value *nn_pour(nn_value *const *inputs, int count, int32_t width);

/* Number by number, of inputs with one shape. */
nn_value *nn_activate(nn_value *input, activation kind);
nn_value *nn_add(nn_value *left, nn_value *right);
nn_value *nn_add_scaled(nn_value *left, nn_value *right, float factor); /* left + factor right */
nn_value *nn_multiply(nn_value *left, nn_value *right);
nn_value *nn_scale(nn_value *input, float factor);
/* Zeroes each number with probability `rate` and scales up the rest. When scoring, or at a rate of
 * 0, it returns `input` itself. */
nn_value *nn_dropout(nn_value *input, double rate);

/* Row by row: [rows, 1] */
nn_value *nn_dot(nn_value *left, nn_value *right);
/* Each row divided by its length, or by 1e-12 if that is more. */
nn_value *nn_normalize(nn_value *input);

nn_value *nn_layer_norm(nn_value *input, nn_norm norm);
/* Where threads split a batch, each normalises its own share, and the running figures follow the
 * first share. */
nn_value *nn_batch_norm(nn_value *input, nn_norm norm);

/* Sequences packed one after another, without padding. */
typedef struct {
    int32_t count;
    const int32_t *starts; /* [count + 1]: sequence s is rows starts[s] .. starts[s + 1]) */
} nn_sequences;

typedef struct {
    int count;
    double dropout; /* of the weights */
    bool firsts;    /* the queries and the result have one row for each sequence; none is empty */
    bool halves;    /* as for `multiply` */
} nn_heads;

/* Scaled dot-product attention within each sequence.
 * queries, keys, values and the result: [rows, heads * the width of a head] */
nn_value *nn_attention(nn_value *queries, nn_value *keys, nn_value *values, nn_sequences packed,
                       nn_heads how);
/* The same without dropout, and many times quicker, where rows 2 s and 2 s + 1 are sequence s.
 * tokens: [rows, 3 * the result's width], with queries, keys and values side by side */
nn_value *nn_couple_attention(nn_value *tokens, int heads);

/* The rest give [1, 1]. */

nn_value *nn_sum(nn_value *input);
nn_value *nn_mean(nn_value *input);
/* factor * the sum of squares */
nn_value *nn_l2(nn_value *input, float factor);

/* Means over all numbers. targets: as many, and from 0 to 1 for a cross-entropy. */
nn_value *nn_squared_error(nn_value *predictions, const float *targets);
nn_value *nn_logit_cross_entropy(nn_value *logits, const float *targets);
/* A probability is first clamped to `margin` .. 1 - margin, and has no gradient outside. */
nn_value *nn_cross_entropy(nn_value *probabilities, const float *targets, float margin);
