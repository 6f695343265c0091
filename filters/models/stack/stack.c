/* stack: learners score a user's candidates from base models' signals and built-in features.
 *
 * Its weights are those of inputs.c, learners/<position>/, and perhaps variety and companions/. */

#include "filters/models/stack/stack.h"

#include "filters/models/learners/learner.h"
#include "filters/models/saved.h"
#include "filters/models/stack/inputs.h"
#include "filters/models/stack/variety.h"

#include <math.h>

enum { MOST_LEARNERS = 8 };

typedef struct {
    const stack_inputs *inputs;
    learner *learners[MOST_LEARNERS];
    int count;
    float variety;
    sparse companions; /* if there is variety */
} state;

parts *stack_learner_branch(const parts *weights, int position) {
    SCRATCH(scratch);
    return parts_child(weights, text_format(scratch, "learners/%d", position));
}

void stack_put_variety(parts *weights, const sparse *companions, double strength) {
    sparse_put(weights, "companions", companions);
    parts_put_number(weights, "variety", strength);
}

static status load_variety(state *self, const parts *weights, int32_t items) {
    double strength;
    if (!parts_has(weights, "variety"))
        return OK;
    TRY(saved_number(weights, "variety", 0, 1, &strength));
    self->variety = (float)strength;
    return sparse_get(weights, "companions", items, items, &self->companions);
}

static status load(model *self, const parts *weights) {
    state *own = NEW(self->memory, state, 1);
    TRY(inputs_load(self->memory, self, weights, &own->inputs));
    self->slow = inputs_are_slow(own->inputs);
    TRY(load_variety(own, weights, self->items->count));
    text_list signals = {0, NEW(self->memory, const char *, MOST_LEARNERS + 2)};
    do {
        learner **loaded = &own->learners[own->count];
        TRY(learner_load(self->memory, stack_learner_branch(weights, own->count++),
                         inputs_names(own->inputs).count, loaded));
        signals.values[signals.count++] = (*loaded)->kind->name;
    } while (own->count < MOST_LEARNERS &&
             parts_has(stack_learner_branch(weights, own->count), "kind"));
    if (own->count > 1)
        signals.values[signals.count++] = "average";
    self->signals = signals;
    self->signal = signals.count - 1;
    self->profile = inputs_profile(own->inputs);
    self->state = own;
    return OK;
}

const diaries *stack_diaries(const model *self) {
    const state *own = self->state;
    return self->kind == &stack_model ? inputs_diaries(own->inputs) : NULL;
}

/* scores: [the candidates' entries] */
static void vary(const state *self, const sparse *candidates, float *scores) {
    for (int32_t query = 0; query < candidates->rows; query++) {
        int64_t first = candidates->starts[query];
        leaders ahead = variety_leaders(candidates->indices + first, scores + first,
                                        sparse_length(candidates, query));
        FOR_ENTRIES (at, candidates, query)
            scores[at] = variety_discount(&self->companions, &ahead, self->variety,
                                          candidates->indices[at], scores[at]);
    }
}

/* [signals, the pairs' entries]. Only the row `wanted` is sure to be filled, unless it is the last,
 * which takes every learner. */
static float *predict(const model *self, const queries *asked, const sparse *pairs, int wanted) {
    SCRATCH(scratch);
    const state *own = self->state;
    int32_t entries = (int32_t)sparse_entries(pairs);
    float *values = NEW(scratch, float, (int64_t)entries *inputs_names(own->inputs).count);
    float *scores = NEW(asked->memory, float, (int64_t)entries * self->signals.count);
    inputs_describe(own->inputs, asked, pairs, values);
    bool averages = wanted == own->count;
    float *average = scores + (int64_t)own->count * entries;
    for (int at = 0; at < own->count; at++) {
        float *row = scores + (int64_t)at * entries;
        if (averages || at == wanted)
            learner_predict(own->learners[at], scratch, values, entries, row);
        for (int32_t entry = 0; averages && entry < entries; entry++)
            average[entry] += row[entry] / (float)own->count;
    }
    for (int signal = 0; own->variety > 0 && signal < self->signals.count; signal++)
        if (averages || signal == wanted)
            vary(own, pairs, scores + (int64_t)signal * entries);
    return scores;
}

static void rank(const model *self, const queries *asked, shortlist *lists) {
    const state *own = self->state;
    sparse candidates = inputs_candidates(own->inputs, asked);
    const float *scores = predict(self, asked, &candidates, self->signal) +
                          self->signal * sparse_entries(&candidates);
    for (int32_t query = 0; query < asked->count; query++)
        FOR_ENTRIES (at, &candidates, query)
            shortlist_offer(&lists[query], candidates.indices[at], scores[at]);
}

/* Scores the signals first .. last. A pair that is no candidate gets NaN: the learners have met
 * none like it. scores: [last - first + 1, the pairs' entries] */
static void score_between(const model *self, const queries *asked, const sparse *pairs, int first,
                          int last, float *scores) {
    const state *own = self->state;
    sparse candidates = inputs_candidates(own->inputs, asked);
    const float *given = predict(self, asked, &candidates, last);
    for (int32_t query = 0; query < asked->count; query++) {
        FOR_ENTRIES (at, pairs, query) {
            int64_t entry = sparse_find(&candidates, query, pairs->indices[at]);
            for (int signal = first; signal <= last; signal++)
                scores[(signal - first) * sparse_entries(pairs) + at] =
                    entry < 0 ? NAN : given[signal * sparse_entries(&candidates) + entry];
        }
    }
}

static void score(const model *self, const queries *asked, const sparse *pairs, float *scores) {
    score_between(self, asked, pairs, self->signal, self->signal, scores);
}

static void score_signals(const model *self, const queries *asked, const sparse *pairs,
                          float *scores) {
    score_between(self, asked, pairs, 0, self->signals.count - 1, scores);
}

/* The one reason that a stack can give: the user took this very item before. */
static void explain(const model *self, const inquiry *asked) {
    (void)self;
    for (int32_t place = 0; place < asked->count; place++)
        if (sparse_find(&asked->liked, 0, asked->listed[place].item) >= 0)
            shortlist_offer(&asked->reasons[place], asked->listed[place].item, 1);
}

const model_kind stack_model = {
    .name = "stack",
    .load = load,
    .rank = rank,
    .score = score,
    .score_signals = score_signals,
    .explain = explain,
};
