/* A few figures of each user and item, which carry most of what is known of a sparse log. They rest
 * on z = quality of the item + bias of the user + e, for ratings z of mean 0 and deviation 1. */
#pragma once

#include "filters/models/factorization/als.h"

enum { TRAITS = 4 };
/* Of a user: the bias; the mean quality of their items; e^2 above the usual; and e times quality,
 * which is high for one who tells good from bad more sharply than others. */
enum { TRAIT_BIAS, TRAIT_STANDARD, TRAIT_SPREAD, TRAIT_SHARPNESS };
/* Of an item: its quality; and the mean bias, standard and log activity of its raters. */
enum { TRAIT_QUALITY, TRAIT_RATERS_BIAS, TRAIT_RATERS_STANDARD, TRAIT_RATERS_ACTIVITY };

typedef struct {
    rating_scale scale;
    float *qualities; /* [items] */
    double variance;  /* of e */
} trait_model;

/* A steady rater counts for more in a quality than an erratic one. */
trait_model traits_learn(arena *memory, const sparse *ratings, rating_scale scale);
/* traits: [TRAITS] */
void traits_of_user(const trait_model *self, const sparse *ratings, int32_t user, float *traits);
/* [items, TRAITS], for the ratings that it learned from. */
matrix traits_of_items(const trait_model *self, arena *memory, const sparse *ratings);
