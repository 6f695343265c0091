/* The vectors of one domain's users and items, from its ratings and its items' words:
 *
 *     traits..., log(1 + how many ratings), factors..., words...
 *
 * The factors are those of `als`. A user's vector depends on their history alone. */
#pragma once

#include "filters/models/transfer/traits.h"

enum { MOST_RATING_FACTORS = 64, MOST_WORDS = 4096 };

typedef struct {
    rating_scale ratings;
    double l2;
    /* Of all the ratings, those that it learned from. The penalty and the counts allow for it, so
     * that vectors from a part are like those from the whole. */
    double share;
    int32_t factors;
    trait_model traits;
    matrix items; /* as als.h lays them out */
    sparse words; /* [items, terms]; there may be no terms */
} basis;

static inline int32_t basis_width(const basis *self) {
    return TRAITS + 1 + self->factors + self->words.columns;
}

/* A penalty at which ratings of pure noise leave next to no factors. Those would only let a network
 * tell its training users apart. */
double basis_usual_l2(const sparse *ratings);
/* Fills `traits` and `items`, given all the rest. Uses threads. */
status basis_learn(basis *self, arena *memory, const sparse *ratings, uint64_t seed);
/* Turns the factors to face those of `whole`, since any rotation of them fits equally well. */
void basis_align(basis *self, const basis *whole);

/* [ratings->rows, basis_width]. Starts no threads. */
matrix basis_users(const basis *self, arena *memory, const sparse *ratings);
/* [items, basis_width], for the ratings that it learned from. */
matrix basis_items(const basis *self, arena *memory, const sparse *ratings);

/* For one that learned from all the ratings. Nothing is copied. */
void basis_put(parts *tree, const basis *self);
status basis_get(const parts *tree, int32_t items, basis *self);
