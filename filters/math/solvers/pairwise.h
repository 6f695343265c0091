/* Stochastic gradient steps on the pairwise ranking loss of Rendle et al. (2009):
 *     ln(1 + exp(-user . (liked - other))) + l2 / 2 * (|user|^2 + |liked|^2 + |other|^2) */
#pragma once

#include "filters/math/matrix.h"

/* So many steps find their margins before any is taken, so that they need not wait in turn. */
enum { PAIRWISE_BATCH = 8 };

typedef struct {
    int32_t user;
    int32_t liked;
    int32_t other; /* never the same as `liked` */
} triple;

typedef struct {
    const matrix *users; /* both have one width, a multiple of LANES */
    const matrix *items;
    int32_t held; /* a column in which every user has 1, and keeps it: the items' bias */
    float learning_rate;
    float l2;
    bool items_fixed; /* only the users learn */
} pairwise;

/* Takes one step per triple, in order. Returns the sum of the losses met, without the l2 term. */
double pairwise_descend(const pairwise *self, const triple *triples, int64_t count);
