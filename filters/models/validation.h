/* Pairs held out of a model's training data, and a quick measure of how well it ranks them. */
#pragma once

#include "filters/models/model.h"

#define VALIDATION_MEASURE "validation ndcg@20"
enum { VALIDATION_LENGTH = 20 };

typedef struct {
    histories rest; /* [users, items]: all but the held-out pairs */
    int32_t *users; /* [held.rows], ascending: the users who are judged */
    sparse held;    /* [those users, items]; no row is empty */
} validation_part;

/* Holds out `share` of the liked items of at most `most_users` users, at random and rounded by lot.
 * Each keeps at least one. Nothing at all may be held out. */
validation_part validation_hold_out(arena *memory, const histories *taken, double share,
                                    int32_t most_users, uint64_t seed);

/* The same for pairs that are given, of at most `most_users` users drawn at random. They may or may
 * not be in `taken`. held: [users, items] */
validation_part validation_of(arena *memory, const histories *taken, const sparse *held,
                              int32_t most_users, uint64_t seed);

/* The judged users first .. first + count), with the rest of their histories. */
queries validation_queries(arena *memory, const validation_part *self, int32_t first,
                           int32_t count);
/* Sorts a list of VALIDATION_LENGTH, and judges it by a row of `held`. */
double validation_ndcg(shortlist *list, const sparse *held, int32_t row);

/* The judged users' mean NDCG when a model of this kind, with these weights, ranks all items that
 * they have not seen. NaN if the weights do not load. Uses threads. */
double validation_measure(const validation_part *self, const model_kind *kind,
                          const parts *weights);
/* The same figure for popularity among the other pairs. */
double validation_popularity(const validation_part *self);
