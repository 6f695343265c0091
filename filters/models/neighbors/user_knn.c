/* user_knn: over the neighbours v of user u, with a rating r of 0 for an item not taken,
 *
 *     score(u, i) = sum of  similarity(u, v) r[v, i]  /  sum of  similarity(u, v)
 *
 * Neighbours are added best first, so the score for each K is a stop on the way to the next. */

#include "filters/math/floats.h"
#include "filters/math/sort.h"
#include "filters/models/neighbors/neighborhood.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

typedef struct {
    integer_list neighbors;
    double threshold;
    likeness_measure similarity;
    rating_rule ratings;
} settings;

static const int64_t usual_neighbors = 50;

static const option options[] = {
    OPTION_INTS(settings, neighbors, UNSET, .min = 1, .max = INT32_MAX,
                .help = "how many of the most similar users to ask; a list gives a signal for "
                        "each, such as k20; by default 50, or all who reach `threshold`"),
    OPTION_REAL(settings, threshold, UNSET, .above = true, .max = 1,
                .help = "the least similarity of a neighbour"),
    OPTION_CHOICE(settings, similarity, "cosine", .choices = likeness_names,
                  .help = "how two users' ratings are compared"),
    OPTION_CHOICE(settings, ratings, "strength", .choices = rating_rule_names,
                  .help = "strength, as `feedback` gives it; or share: each item's share of the "
                          "user's total, scaled onto 1 to 5 between their least and greatest"),
    {0},
};

typedef struct {
    neighborhood *users;
    const int64_t *counts; /* [signals]: each one's K, ascending */
} state;

/* The distinct values of K, ascending. There is none with a threshold alone. */
static integer_list neighbor_counts(arena *memory, const settings *with) {
    integer_list counts = {0};
    int given = with->neighbors.count;
    keyed_row *sorted = NEW(memory, keyed_row, 2 * given);
    for (int at = 0; at < given; at++)
        sorted[at].key = with->neighbors.values[at];
    sort_rows(sorted, sorted + given, given);
    for (int at = 0; at < given; at++)
        if (at == 0 || sorted[at].key != sorted[at - 1].key)
            PUSH(memory, counts.values, counts.count) = sorted[at].key;
    if (given == 0 && isnan(with->threshold))
        PUSH(memory, counts.values, counts.count) = usual_neighbors;
    return counts;
}

static int32_t largest(integer_list counts) {
    return counts.count ? (int32_t)counts.values[counts.count - 1] : 0;
}

static double bytes(const training *data, const void *own) {
    SCRATCH(scratch);
    const sparse *seen = &data->taken.seen;
    double kept = (double)seen->rows * MIN(largest(neighbor_counts(scratch, own)), seen->rows);
    return 2 * (kept + (double)sparse_entries(seen)) * sizeof(scored);
}

static status fit(const training *data, const void *own, parts *weights) {
    const settings *with = own;
    integer_list counts = neighbor_counts(data->memory, with);
    if (counts.count)
        parts_put(weights, "counts", ELEMENT_I64, SHAPE(counts.count), counts.values);
    double threshold = isnan(with->threshold) ? 0 : with->threshold;
    neighborhood_fit(
        data, (neighborhood_rules){with->ratings, with->similarity, threshold, largest(counts)},
        weights);
    return OK;
}

static status load(model *self, const parts *weights) {
    static const int64_t everyone = INT64_MAX;
    state *kept = NEW(self->memory, state, 1);
    self->state = kept;
    kept->counts = &everyone;
    TRY(neighborhood_load(self, weights, &kept->users));
    bool limited = neighborhood_rules_of(kept->users)->most > 0;
    if (!limited)
        return parts_has(weights, "counts") ? refuse("the part 'neighbors' is missing") : OK;
    const tensor *counts;
    TRY(parts_get(weights, "counts", ELEMENT_I64, SHAPE(ANY_LENGTH), &counts));
    kept->counts = counts->data;
    text_list names = {0};
    for (int64_t at = 0; at < tensor_count(counts); at++) {
        if (kept->counts[at] <= (at ? kept->counts[at - 1] : 0) || kept->counts[at] > INT32_MAX)
            return refuse("the part 'counts' must hold rising numbers of neighbours");
        PUSH(self->memory, names.values, names.count) =
            text_format(self->memory, "k%" PRId64, kept->counts[at]);
    }
    if (names.count == 0)
        return refuse("the part 'counts' is empty");
    PUSH(self->memory, names.values, names.count) = NULL;
    self->signals = (text_list){names.count - 1, names.values};
    self->signal = self->signals.count - 1;
    return OK;
}

/* The ratings of one query's neighbours, as they are added up. */
typedef struct {
    const state *model;
    const sparse *pairs;
    rating_rule rule;
    neighbor_finder *finder;
    float *sums;    /* [items], zeros between queries */
    float *ratings; /* [items]: room for one neighbour's */

    const scored *neighbors;
    int32_t count;
    int32_t added;   /* of the neighbours */
    int64_t entries; /* of theirs */
    float weight;    /* their similarities together */
} poll;

static poll poll_new(const model *self, const queries *asked) {
    const state *kept = self->state;
    rating_rule rule = neighborhood_rules_of(kept->users)->ratings;
    return (poll){kept,
                  rated_pairs(&self->taken, rule),
                  rule,
                  neighbor_finder_new(kept->users, asked),
                  NEW(asked->memory, float, self->items->count),
                  NEW(asked->memory, float, self->items->count)};
}

static void poll_open(poll *self, int32_t query) {
    self->neighbors = neighbors_of(self->finder, query, &self->count);
    self->added = 0;
    self->entries = 0;
    self->weight = 0;
}

static void poll_up_to(poll *self, int32_t signal) {
    const sparse *pairs = self->pairs;
    for (; self->added < MIN(self->count, self->model->counts[signal]); self->added++) {
        scored neighbor = self->neighbors[self->added];
        int32_t length = sparse_length(pairs, neighbor.item);
        sparse row = {1, pairs->columns, (int64_t[]){0, length},
                      pairs->indices + pairs->starts[neighbor.item],
                      (float *)rate_row(pairs, neighbor.item, self->rule, self->ratings)};
        sparse_add_row(&row, 0, length, neighbor.score, self->sums);
        self->entries += length;
        self->weight += neighbor.score;
    }
}

static inline void offer_and_clear(const poll *self, int32_t item, shortlist *list) {
    float sum = self->sums[item];
    self->sums[item] = 0;
    float score = sum / self->weight;
    if ((score >= list->bar) & (sum > 0))
        shortlist_admit(list, item, score);
}

/* Offers the list every item that has a score, and clears the sums. */
static void poll_close(const poll *self, shortlist *list) {
    enum { CROWDED = 8 }; /* one entry costs as much as this many items do in vectors */
    int32_t items = self->pairs->columns;
    if (self->entries >= items / CROWDED) {
        if (list->capacity > 0) {
            floats_divide(self->sums, self->sums, self->weight, items);
            list->bar = MAX(list->bar, FLT_TRUE_MIN);
            shortlist_offer_range(list, 0, self->sums, items);
        }
        memset(self->sums, 0, (size_t)items * sizeof(float));
        return;
    }
    for (int32_t place = 0; place < self->added; place++)
        FOR_ENTRIES (at, self->pairs, self->neighbors[place].item)
            offer_and_clear(self, self->pairs->indices[at], list);
}

static void rank(const model *self, const queries *asked, shortlist *lists) {
    poll votes = poll_new(self, asked);
    for (int32_t query = 0; query < asked->count; query++) {
        poll_open(&votes, query);
        poll_up_to(&votes, self->signal);
        poll_close(&votes, &lists[query]);
    }
}

/* scores: [last - first + 1, the candidates' entries] */
static void score_range(const model *self, const queries *asked, const sparse *candidates,
                        int32_t first, int32_t last, float *scores) {
    poll votes = poll_new(self, asked);
    shortlist nothing = shortlist_over(NULL, 0);
    for (int32_t query = 0; query < asked->count; query++) {
        if (sparse_length(candidates, query) == 0)
            continue;
        poll_open(&votes, query);
        for (int32_t signal = first; signal <= last; signal++) {
            poll_up_to(&votes, signal);
            float *own = scores + (signal - first) * sparse_entries(candidates);
            FOR_ENTRIES (at, candidates, query) {
                float sum = votes.sums[candidates->indices[at]];
                own[at] = sum > 0 ? sum / votes.weight : NAN;
            }
        }
        poll_close(&votes, &nothing);
    }
}

static void score(const model *self, const queries *asked, const sparse *candidates,
                  float *scores) {
    score_range(self, asked, candidates, self->signal, self->signal, scores);
}

static void score_signals(const model *self, const queries *asked, const sparse *candidates,
                          float *scores) {
    score_range(self, asked, candidates, 0, self->signals.count - 1, scores);
}

const model_kind user_knn_model = {
    .name = "user_knn",
    .summary = "Recommend what the most similar users took",
    .details = "An item's score is the mean of the neighbours' ratings, weighted by similarity, "
               "with 0 from a neighbour who did not take it. Nobody is their own neighbour. "
               "Pearson's correlation runs over all items, and Jaccard's index ignores the "
               "ratings. Several values of `neighbors` share one search; the largest answers "
               "unless `signal` names another.",
    .options = options,
    .bytes = bytes,
    .fit = fit,
    .load = load,
    .rank = rank,
    .score = score,
    .score_signals = score_signals,
};
