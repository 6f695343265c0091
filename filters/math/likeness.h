/* Finding the rows of a sparse matrix that are most like a given row. No value may be negative.
 *
 * With n columns, and a missing entry as 0:
 *
 *     cosine    x . y / (|x| |y|)
 *     pearson   the cosine of x - mean(x) and y - mean(y), over all n columns
 *     jaccard   the columns that both have / the columns that either has
 */
#pragma once

#include "filters/math/products.h"
#include "filters/math/shortlist.h"

typedef enum { LIKENESS_COSINE, LIKENESS_PEARSON, LIKENESS_JACCARD } likeness_measure;

/* "cosine", "pearson", "jaccard", NULL */
extern const char *const likeness_names[];

typedef struct {
    likeness_measure measure;
    float least;       /* a row that is less alike is never offered; above 0 */
    sparse rows;       /* without values for Jaccard */
    float *offsets;    /* [rows]: what turns a product of two rows into their likeness */
    float *scales;     /* [rows] */
    sparse transposed; /* these two are for likeness_search */
    const uint32_t *const *bits;
} likeness;

/* Shares the arrays of `rows`. */
likeness likeness_new(arena *memory, const sparse *rows, likeness_measure measure, double least);

/* [rows]: for each row, the `most` others that are most like it, best first. Uses threads. */
shortlist *likeness_nearest(arena *memory, const likeness *self, int32_t most);

/* Makes `self` ready for searches. */
void likeness_index(arena *memory, likeness *self);

/* Searches for rows from anywhere, on one thread. */
typedef struct {
    const likeness *among;
    row_multiplier product;
} likeness_searcher;

likeness_searcher likeness_searcher_new(arena *memory, const likeness *among);
/* Offers `list` the rows that are like row `row` of `asked`, but not the row `own`. The
 * list excludes nothing itself. */
void likeness_search(likeness_searcher *self, const sparse *asked, int32_t row, int32_t own,
                     shortlist *list);
