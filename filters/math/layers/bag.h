/* A weighted bag of a table's rows: the product of one sparse row with a dense matrix. */
#pragma once

#include <stdint.h>

typedef struct {
    int32_t count;
    const int32_t *rows;  /* [count] */
    const float *weights; /* [count], or NULL when each is 1 */
} bag;

/* sums += the weighted rows of table [any, width]. sums: [width] */
void bag_sum(bag self, const float *table, int32_t width, float *sums);
/* Each of those rows += its weight * vector. Unless `places` is NULL, row r lies at places[r]. */
void bag_scatter(bag self, float *table, const int32_t *places, int32_t width, const float *vector);
