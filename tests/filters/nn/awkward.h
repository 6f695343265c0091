/* Four small graphs with all that a layer might mishandle: edges that repeat, go one way only, join
 * a node to itself or weigh 0; a node that only sends and one that is alone; and an empty graph. */
#pragma once

#include "filters/nn/convolutions.h"
#include "filters/nn/ranking.h"

#include <math.h>

enum { AWKWARD_NODES = 8, AWKWARD_EDGES = 11, AWKWARD_WIDTH = 2 };

/* Only if they are `rich` do the edges have weights and features. */
static inline nn_graphs *awkward_graphs(nn_tape *tape, bool rich) {
    static const int32_t starts[] = {0, 4, 4, 5, 8};
    static const int32_t sources[] = {0, 5, 1, 0, 2, 2, 6, 3, 7, 5, 1};
    static const int32_t targets[] = {1, 6, 0, 1, 2, 1, 5, 0, 7, 7, 2};
    static const float weights[] = {2, 1, 0.5F, 3, 4, 1.5F, 0, 1, 0.25F, 2, 5};
    float *features = NN_NEW(tape, float, AWKWARD_EDGES *AWKWARD_WIDTH);
    for (int at = 0; at < AWKWARD_EDGES * AWKWARD_WIDTH; at++)
        features[at] = (float)cos(at + 1);
    return nn_graphs_new(
        tape, (nn_sequences){4, starts},
        rich ? (nn_edges){AWKWARD_EDGES, sources, targets, weights, AWKWARD_WIDTH, features}
             : (nn_edges){AWKWARD_EDGES, sources, targets});
}

/* Queries 0 and 2 of three like the items 7 and 9, and 4; query 2 also knows item 1. */
static inline nn_sample awkward_sample(void) {
    static const int32_t askers[] = {0, 2, 0};
    static const int32_t items[] = {7, 4, 9, 7, 1, 7, 4, 3};
    static const float log_expected[] = {0.5F, -1, 0.5F, 0, 2};
    static int64_t starts[] = {0, 0, 0, 1};
    static int32_t known_items[] = {1};
    static const sparse known = {3, 10, starts, known_items, NULL};
    return (nn_sample){3, askers, 5, items, log_expected, &known};
}
