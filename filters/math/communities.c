/* Label propagation: the rows, then the columns, each take the label that most of their neighbours
 * have beyond what its size would give by chance, so that no label swallows the rest. */

#include "filters/math/communities.h"

#include "filters/math/groups.h"

#include <math.h>

enum { SWEEPS = 5 };

/* The rows or the columns. Labels are the columns' numbers. */
typedef struct {
    const sparse *neighbors;
    int32_t *labels; /* [neighbors->rows] */
} side;

/* votes: [labels], zeros before and after */
static int32_t best_label(const sparse *neighbors, int32_t row, const int32_t *labels,
                          const float *shares, int32_t *votes) {
    FOR_ENTRIES (at, neighbors, row)
        votes[labels[neighbors->indices[at]]]++;
    float length = (float)sparse_length(neighbors, row);
    float most = -INFINITY;
    int32_t best = 0;
    FOR_ENTRIES (at, neighbors, row) {
        int32_t label = labels[neighbors->indices[at]];
        float surplus = (float)votes[label] - length * shares[label];
        best = surplus > most ? label : best;
        most = surplus > most ? surplus : most;
        votes[label] = 0;
    }
    return best;
}

static void relabel(side *self, const side *other, int32_t labels) {
    enum { RESOLUTION = 2 }; /* higher gives smaller communities */
    SCRATCH(scratch);
    float *shares = NEW(scratch, float, labels);
    int32_t *votes = NEW(scratch, int32_t, labels);
    float each = RESOLUTION / (float)(sparse_entries(other->neighbors) + 1);
    for (int32_t row = 0; row < other->neighbors->rows; row++)
        shares[other->labels[row]] += each * (float)sparse_length(other->neighbors, row);
    for (int32_t row = 0; row < self->neighbors->rows; row++)
        self->labels[row] = best_label(self->neighbors, row, other->labels, shares, votes);
}

community_order communities_find(arena *memory, const sparse *self) {
    SCRATCH(scratch);
    sparse transposed = sparse_transpose(scratch, self);
    side rows = {self, NEW(scratch, int32_t, self->rows)};
    side columns = {&transposed, NEW(scratch, int32_t, self->columns)};
    for (int32_t at = 0; at < self->columns; at++)
        columns.labels[at] = at;
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        relabel(&rows, &columns, self->columns);
        relabel(&columns, &rows, self->columns);
    }
    return (community_order){
        groups_by_code(memory, rows.labels, self->rows, self->columns).rows,
        groups_by_code(memory, columns.labels, self->columns, self->columns).rows};
}
