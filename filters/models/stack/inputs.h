/* All of a stack but its learners: which items are candidates for a user, and the row of numbers
 * that describes each. Training and scoring both load this from parts, so they cannot differ. */
#pragma once

#include "filters/models/model.h"
#include "filters/models/stack/habits.h"

enum { MOST_WINDOWS = 120, MOST_BASE_MODELS = 32, MOST_CANDIDATES = 10000 };

/* How many candidates each source gives a user. */
typedef struct {
    int64_t from_models; /* each base model of the latest window */
    int64_t own;
    int64_t popular;
} candidate_counts;

/* Leaves out the rows that are seen but not liked, and forgets any ratings, so that what is left
 * are purchases and their amounts. */
void inputs_keep_purchases(events *rows, feedback meaning);

/* Stores what comes from one window's own rows, without copying. `window->taken` is NULL for a
 * stack that has only base models. */
status inputs_put_window(parts *weights, candidate_counts counts, const habit_window *window);
/* The branch for base_put. `back` counts windows from the latest, which is 0. */
parts *inputs_base_branch(const parts *weights, int back, int position);

typedef struct stack_inputs stack_inputs;

/* The parts may come from any file. They and `shell` must last as long as `memory`. */
status inputs_load(arena *memory, const model *shell, const parts *weights,
                   const stack_inputs **loaded);
/* One for each column, such as "knn.k3", or "knn.k3[-2]" for the model of two rounds before. */
text_list inputs_names(const stack_inputs *self);
/* As a model's `profile`. */
const table *inputs_profile(const stack_inputs *self);
/* Whether any base model is. */
bool inputs_are_slow(const stack_inputs *self);
/* The rows of the latest window; NULL for a stack that has only base models. */
const diaries *inputs_diaries(const stack_inputs *self);

/* The next two are safe to call from several threads, and start none. */

/* [asked->count, items], in the queries' memory. They depend on nothing but each query. */
sparse inputs_candidates(const stack_inputs *self, const queries *asked);
/* values: [the entries of pairs, inputs]; NaN is missing */
void inputs_describe(const stack_inputs *self, const queries *asked, const sparse *pairs,
                     float *values);
