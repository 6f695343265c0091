/* A filter on the graph of items, applied to histories without ever forming items x items.
 *
 * With strengths X, and their sums by user and by item on the diagonals of U and D,
 *
 *     N = U^-1/2 (U / typical)^((1 - user_discount) / 2) X D^-1/2,    P = N'N,
 *
 * and a history x scores
 *
 *     x (P - sharpening P^2) (D / typical)^(1/2 - item_discount)  +  low_pass x D^-1/2 V V' D^1/2,
 *
 * where V holds the leading eigenvectors of P, and a typical sum is the geometric mean over pairs.
 * The first term is the local part, and the second the smooth part. A score of exactly 0 means
 * that the filter does not reach the item, and is no answer. */
#pragma once

#include "filters/math/screen.h"
#include "filters/models/scores.h"

typedef struct {
    double user_discount;
    double item_discount;
    double sharpening;
    double low_pass;
} spectral_form;

typedef struct {
    full_scorer scorer;
    spectral_form form;
    const float *degrees; /* [items]: D */
    sparse normalized;    /* N */
    sparse fans;          /* N' */
    sparse outward;       /* (D / typical)^(1/2 - item_discount) N' */
    sparse offers;        /* its transpose */
    matrix vectors;       /* [items, factors]: D^1/2 V */
    const screen *screen; /* over the vectors, or NULL if there is no smooth part */
} spectral_filter;

/* The local part alone. `liked` must outlive it. */
spectral_filter *spectral_new(arena *memory, const sparse *liked, spectral_form form);
/* Adds the smooth part. vectors: [items, factors], D^1/2 V, which must outlive it */
void spectral_add_vectors(arena *memory, spectral_filter *self, const matrix *vectors);
/* The memory that one thread takes to score, beyond the filter's own. */
double spectral_scoring_bytes(const sparse *liked);

/* A history costs a pass over the pairs. This says whether it is better to spend one on each item
 * instead, and keep the results: a table that takes no more than 256 bytes a pair. */
static inline bool spectral_suits_table(double users, double items, double pairs) {
    return items < users && items * items * sizeof(float) <= 256 * pairs;
}

/* Fills weights [items, items], all zeros, with each single item's scores. Uses threads. */
void spectral_tabulate(const spectral_filter *self, float *weights);
