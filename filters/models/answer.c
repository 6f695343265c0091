#include "filters/models/answer.h"

#include <float.h>
#include <math.h>
#include <sys/param.h>

/* Below zero, so that it follows any sum of similarities. */
static float fallback_score(const model *self, int32_t item) {
    return -1 / (1 + (item < self->items->count ? self->popularity[item] : 0));
}

/* Finite weights can still add up to more than a float holds, and JSON has no infinity. */
static float bounded(float score) {
    return isinf(score) ? copysignf(FLT_MAX, score) : score;
}

static void sort_bounded(shortlist *list) {
    shortlist_sort(list);
    for (int32_t at = 0; at < list->count; at++)
        list->entries[at].score = bounded(list->entries[at].score);
}

static const sparse *pairs_read(const model *self, const histories *taken) {
    return self->kind->predicts_ratings ? &taken->seen : &taken->liked;
}

static bool has_history(const model *self, const histories *taken, int32_t query) {
    return sparse_length(pairs_read(self, taken), query) > 0;
}

bool answerable(const model *self, const queries *asked, int32_t query) {
    if (self->kind->answers)
        return self->kind->answers(self, asked, query);
    if (self->profile && queries_have_profile(asked, query))
        return true;
    if (self->source && asked->source && has_history(self, asked->source, query))
        return true;
    if (!self->kind->needs_overlap || self->repeats)
        return has_history(self, &asked->taken, query);
    const sparse *history = pairs_read(self, &asked->taken);
    float own_like = asked->users[query] == NO_CODE ? 0 : 1;
    FOR_ENTRIES (at, history, query)
        if (self->popularity[history->indices[at]] > own_like)
            return true;
    return false;
}

/* The pairs that the model can be asked about. They are the head of each row. */
static sparse known_pairs(const model *self, const queries *asked, const sparse *pairs) {
    sparse known =
        sparse_new(asked->memory, pairs->rows, self->items->count, sparse_entries(pairs), false);
    int64_t kept = 0;
    for (int32_t query = 0; query < pairs->rows; query++) {
        bool known_user = answerable(self, asked, query);
        FOR_ENTRIES (at, pairs, query)
            if (known_user && pairs->indices[at] < known.columns)
                known.indices[kept++] = pairs->indices[at];
        known.starts[query + 1] = kept;
    }
    return known;
}

/* Spreads the scores of the known pairs over all the pairs, with NaN for the rest. */
static void spread(const sparse *known, const float *given, const sparse *pairs, float *scores) {
    for (int32_t query = 0; query < pairs->rows; query++) {
        int64_t from = known->starts[query];
        FOR_ENTRIES (at, pairs, query)
            scores[at] = from < known->starts[query + 1] ? bounded(given[from++]) : NAN;
    }
}

void answer_scores(const model *self, const queries *asked, const sparse *pairs, float *scores) {
    sparse known = known_pairs(self, asked, pairs);
    float *given = NEW(asked->memory, float, sparse_entries(&known));
    self->kind->score(self, asked, &known, given);
    spread(&known, given, pairs, scores);
}

void answer_pairs(const model *self, const queries *asked, const sparse *pairs, float *scores,
                  bool *fallback) {
    answer_scores(self, asked, pairs, scores);
    for (int64_t at = 0; at < sparse_entries(pairs); at++) {
        fallback[at] = isnan(scores[at]);
        if (fallback[at])
            scores[at] = fallback_score(self, pairs->indices[at]);
    }
}

void answer_signals(const model *self, const queries *asked, const sparse *pairs, float *scores) {
    const model_kind *kind = self->kind;
    sparse known = known_pairs(self, asked, pairs);
    int64_t entries = sparse_entries(&known);
    float *given = NEW(asked->memory, float, self->signals.count *entries);
    (kind->score_signals ? kind->score_signals : kind->score)(self, asked, &known, given);
    for (int signal = 0; signal < self->signals.count; signal++)
        spread(&known, given + signal * entries, pairs, scores + signal * sparse_entries(pairs));
    arena_free(given);
    sparse_free(&known);
}

static shortlist *open_lists(const model *self, const queries *asked, const list_rules *rules) {
    const sparse *seen = &asked->taken.seen;
    int32_t longest = 0;
    for (int32_t query = 0; query < asked->count; query++) {
        int32_t choice =
            rules->candidates ? sparse_length(rules->candidates, query) : self->items->count;
        longest = MAX(longest, choice);
    }
    shortlist *lists = shortlists_new(asked->memory, asked->count, MIN(rules->length, longest));
    for (int32_t query = 0; query < asked->count; query++) {
        lists[query].denied = rules->denied;
        if (!self->repeats)
            shortlist_exclude(&lists[query], seen, query);
    }
    return lists;
}

/* Sorts a list, and gives one with the same rules over the room that is left. */
static shortlist close_list(shortlist *list) {
    sort_bounded(list);
    shortlist rest = shortlist_over(list->entries + list->count, list->capacity - list->count);
    rest.denied = list->denied;
    rest.excluded = list->excluded;
    rest.excluded_count = list->excluded_count;
    return rest;
}

/* listed: [items], all false before and after */
static void fill_by_popularity(const model *self, const shortlist *list, shortlist *rest,
                               bool *listed) {
    for (int32_t at = 0; at < list->count; at++)
        listed[list->entries[at].item] = true;
    for (int32_t at = 0; at < self->items->count && rest->count < rest->capacity; at++) {
        int32_t item = self->by_popularity[at];
        if (!listed[item] && shortlist_allows(rest, item))
            rest->entries[rest->count++] = (scored){item, fallback_score(self, item)};
    }
    for (int32_t at = 0; at < list->count; at++)
        listed[list->entries[at].item] = false;
}

static void rank_catalogue(const model *self, const queries *asked, shortlist *lists,
                           ranked_list *results) {
    bool *listed = NULL;
    self->kind->rank(self, asked, lists);
    for (int32_t query = 0; query < asked->count; query++) {
        shortlist *list = &lists[query];
        if (!answerable(self, asked, query))
            list->count = 0;
        shortlist rest = close_list(list);
        if (rest.capacity > 0) {
            listed = listed ? listed : NEW(asked->memory, bool, self->items->count);
            fill_by_popularity(self, list, &rest, listed);
        }
        results[query] = (ranked_list){list->count + rest.count, list->count, list->entries};
    }
}

static void rank_candidates(const model *self, const queries *asked, const sparse *candidates,
                            shortlist *lists, ranked_list *results) {
    float *scores = NEW(asked->memory, float, sparse_entries(candidates));
    bool *fallback = NEW(asked->memory, bool, sparse_entries(candidates));
    answer_pairs(self, asked, candidates, scores, fallback);
    for (int32_t query = 0; query < asked->count; query++) {
        shortlist *list = &lists[query];
        FOR_ENTRIES (at, candidates, query)
            if (!fallback[at])
                shortlist_offer(list, candidates->indices[at], scores[at]);
        shortlist rest = close_list(list);
        FOR_ENTRIES (at, candidates, query)
            if (fallback[at])
                shortlist_offer(&rest, candidates->indices[at], scores[at]);
        shortlist_sort(&rest);
        results[query] = (ranked_list){list->count + rest.count, list->count, list->entries};
    }
}

ranked_list *answer_lists(const model *self, const queries *asked, const list_rules *rules) {
    ranked_list *results = NEW(asked->memory, ranked_list, asked->count);
    shortlist *lists = open_lists(self, asked, rules);
    if (rules->candidates)
        rank_candidates(self, asked, rules->candidates, lists, results);
    else
        rank_catalogue(self, asked, lists, results);
    return results;
}

int32_t *answer_reasons(const model *self, const queries *asked, int32_t query,
                        const ranked_list *list) {
    SCRATCH(scratch);
    int32_t count = self->kind->explain ? MIN(list->from_model, MOST_EXPLAINED) : 0;
    shortlist *reasons = shortlists_new(scratch, count, 1);
    for (int32_t at = 0; at < count; at++)
        reasons[at].bar = FLT_TRUE_MIN;
    sparse liked = sparse_slice(scratch, &asked->taken.liked, query, 1);
    if (count > 0)
        self->kind->explain(self, &(inquiry){scratch, liked, count, list->entries, reasons});
    int32_t *items = NEW(asked->memory, int32_t, list->count);
    for (int32_t at = 0; at < list->count; at++)
        items[at] = at < count && reasons[at].count > 0 ? reasons[at].entries[0].item : NO_CODE;
    return items;
}

sparse answer_candidates(const model *self, const queries *asked, int32_t length) {
    SCRATCH(scratch);
    const ranked_list *lists = answer_lists(self, asked, &(list_rules){.length = length});
    int64_t room = (int64_t)asked->count * MIN(length, self->items->count);
    int32_t *query_of = NEW(scratch, int32_t, room);
    int32_t *item_of = NEW(scratch, int32_t, room);
    int64_t count = 0;
    for (int32_t query = 0; query < asked->count; query++) {
        for (int32_t place = 0; place < lists[query].from_model; place++, count++) {
            query_of[count] = query;
            item_of[count] = lists[query].entries[place].item;
        }
    }
    return sparse_from_cells(asked->memory, asked->count, self->items->count, query_of, item_of,
                             count);
}

ranked_list *answer_similar(const model *self, arena *memory, const int32_t *items, int32_t count,
                            const list_rules *rules) {
    shortlist *lists = shortlists_new(memory, count, rules->length);
    for (int32_t at = 0; at < count; at++) {
        lists[at].denied = rules->denied;
        lists[at].excluded = &items[at];
        lists[at].excluded_count = 1;
    }
    self->kind->similar(self, memory, items, count, lists);
    ranked_list *results = NEW(memory, ranked_list, count);
    for (int32_t at = 0; at < count; at++) {
        sort_bounded(&lists[at]);
        results[at] = (ranked_list){lists[at].count, lists[at].count, lists[at].entries};
    }
    return results;
}
