/* The passes over the rows that grow a tree a level at a time. Rows are never reordered: each has
 * a byte that says which leaf it is in, so every pass reads memory in order. No threads. */
#pragma once

#include "filters/math/trees/forest.h"

/* Of some rows: how many are positive, and how many there are. */
typedef double totals __attribute__((vector_size(2 * sizeof(double))));

enum { HISTOGRAM_ROWS = 2048, NO_HISTOGRAM = -1 };

typedef struct {
    const uint8_t *codes; /* [inputs, count] */
    int32_t count;
    const uint8_t *labels; /* [count]: 0 or 1 */
    uint8_t *leaves;       /* [count] */
    int32_t inputs;
    int32_t width; /* above every code */
} tree_rows;

/* Applies the split that makes the leaf `added` to the rows first .. end). */
void histogram_move(const tree_rows *self, int32_t first, int32_t end, forest_split split,
                    uint8_t added);

/* Adds the rows first .. end), at most HISTOGRAM_ROWS, to their leaves' histograms.
 * of_leaf: [leaves], a position or NO_HISTOGRAM; histograms: [positions, inputs, width] */
void histogram_add(const tree_rows *self, int32_t first, int32_t end, const int32_t *of_leaf,
                   totals *histograms);
