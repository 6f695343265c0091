/* Attention along a graph's edges, for all heads at once. Each function takes the nodes
 * first .. end) and the edges that they receive. No bit depends on where a node or edge lies. */
#pragma once

#include <stdint.h>

typedef struct {
    const int32_t *starts;  /* [nodes + 1]: a node's edges, of which it has at least one */
    const int32_t *sources; /* [edges] */
    int32_t first;
    int32_t end;
    int32_t heads;
    int32_t width; /* of a head */
} heads_run;

/* The softmax over each node's edges of  leaky_relu(its source's + its target's + its own score).
 * ends: [nodes, 2, heads], a node's scores as a source and as a target.
 * own, chances: [edges, heads] */
void heads_softmax(const heads_run *self, const float *ends, const float *own, float *chances);
/* Turns the slopes of the chances into those of the edges' own scores, and adds to those of
 * `ends`. slopes: [edges, heads] */
void heads_softmax_chain(const heads_run *self, const float *ends, const float *own,
                         const float *chances, float *slopes, float *end_slopes);

/* Each node's row += its sources' rows, each head with a weight of its own.
 * weights: [edges, heads]; rows, sums: [nodes, heads, width] */
void heads_mix(const heads_run *self, const float *weights, const float *rows, float *sums);
/* From the slopes of those sums, writes those of the weights and adds to those of the rows. */
void heads_mix_chain(const heads_run *self, const float *weights, const float *rows,
                     const float *slopes, float *weight_slopes, float *row_slopes);
