/* Decision trees over binned inputs, whose leaves' values add up.
 *
 * A tree is the list of splits that grew it. Every row starts in leaf 0, and a tree's k-th split
 * moves some rows of an earlier leaf to the new leaf k. So there are no links to follow, or to form
 * a cycle, and one split is applied to a whole vector of rows without a branch. */
#pragma once

#include "filters/math/trees/bins.h"

enum { MOST_LEAVES = 256, DEEPEST_TREE = 8 };

typedef struct {
    int32_t leaf;
    int32_t input;
    int32_t code; /* rows whose code is at least this move */
} forest_split;

typedef struct {
    bins bins;
    int32_t trees;
    int32_t *starts; /* [trees + 1]: tree t has splits[starts[t] .. starts[t + 1]) */
    forest_split *splits;
    float *leaves; /* a tree has one more than it has splits */
} forest;

static inline float *forest_leaves(const forest *self, int32_t tree) {
    return self->leaves + self->starts[tree] + tree;
}

/* No trees yet, and room for `trees` of this depth. */
forest forest_new(arena *memory, const bins *cuts, int32_t trees, int depth);
/* Adds a tree that is only leaf 0, and returns its leaves' values to fill in. */
float *forest_add_tree(forest *self);
/* Splits a leaf of the last tree, and returns the number of the new one. */
int32_t forest_add_split(forest *self, forest_split split);

/* Adds each row's leaves to its sum, tree by tree. Starts no threads.
 * values: [count, inputs]; sums: [count] */
void forest_add_up(const forest *self, arena *scratch, const float *values, int32_t count,
                   float *sums);

/* Stores copies. */
void forest_put(parts *tree, const forest *self);
/* Refuses anything but well-formed trees over so many inputs. */
status forest_get(const parts *tree, int32_t inputs, forest *found);
