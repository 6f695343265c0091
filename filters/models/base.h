/* One model under a stack or a blend. It was fitted by itself, so it numbers users and items in
 * its own way; these functions take and give the numbers of the model above, called the stack. */
#pragma once

#include "filters/models/model.h"

typedef struct {
    const char *name; /* of the stage that fitted it */
    const model *model;
    period reads;           /* the part of a supplied history that it is asked about */
    const int32_t *user_of; /* [the stack's users]: its number for each, or NO_CODE */
    const int32_t *item_of; /* [the stack's items] */
    const int32_t *items;   /* [its items]: the stack's number for each, or NO_CODE */
} base;

/* Stores a model's tree under `branch`, without copying. */
void base_put(parts *branch, const char *name, period reads, const parts *tree);
/* As model_load, for a model that another is to hold. */
status base_open(arena *memory, const parts *tree, model **loaded);
/* The parts may come from any file. Of `stack` it reads the ids, and whether it predicts ratings:
 * then this one scores plain ratings too. */
status base_load(arena *memory, const model *stack, const parts *branch, base *loaded);

/* The rest are safe to call from several threads, and start none. */

/* [asked->count, its own items]: each query's best `length`. Its kind must have `rank`. */
sparse base_propose(const base *self, const queries *asked, int32_t length);

/* [asked->count]: each query's best `length`, unsorted. Its kind must have `rank`, and the stack
 * all its items. excluded: [asked->count, the stack's items], or NULL */
shortlist *base_best(const base *self, const queries *asked, const sparse *excluded,
                     int32_t length);

/* As its kind's `explain`, which it must have. The stack must have all its items. */
void base_explain(const base *self, const inquiry *asked);

/* As base_describe, for just the signal that it answers with. */
void base_score(const base *self, const queries *asked, const sparse *pairs, float *values,
                int64_t stride);

/* Writes its signals for each entry of `pairs`, in rows that are `stride` floats apart. They are
 * NaN where it has nothing to say, as for a user or an item that its window lacks. */
void base_describe(const base *self, const queries *asked, const sparse *pairs, float *values,
                   int64_t stride);
