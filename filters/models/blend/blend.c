/* blend: score(user, item) = the weighted mean of what its members make of the pair.
 *
 * Its weights are `scale`, `offset`, `shares` f8 [members], and members/<position>/ as in base.h.
 */

#include "filters/models/blend/blend.h"

#include "filters/models/base.h"
#include "filters/models/saved.h"

#include <math.h>
#include <sys/param.h>

/* Pairs that are scored at once, where a list takes the whole catalogue. */
enum { MOST_PAIRS = 1 << 19 };

typedef struct {
    scaling rule;
    int count;
    base members[MOST_MEMBERS];
    const double *shares; /* [count] */
} state;

static parts *member_branch(const parts *weights, int position) {
    SCRATCH(scratch);
    return parts_child(weights, text_format(scratch, "members/%d", position));
}

void blend_put(parts *weights, scaling rule, const member *members, int count) {
    parts_put_text(weights, "scale", blend_scale_names[rule.kind]);
    parts_put_number(weights, "offset", rule.offset);
    double *shares = parts_add(weights, "shares", ELEMENT_F64, SHAPE(count));
    for (int at = 0; at < count; at++) {
        shares[at] = members[at].weight;
        base_put(member_branch(weights, at), members[at].name, (period){INT64_MIN, INT64_MAX},
                 members[at].tree);
    }
}

static status load_rule(state *self, const parts *weights) {
    int kind;
    const tensor *shares;
    TRY(saved_choice(weights, "scale", blend_scale_names, &kind));
    self->rule.kind = (blend_scale)kind;
    TRY(saved_number(weights, "offset", 0, INFINITY, &self->rule.offset));
    TRY(parts_get(weights, "shares", ELEMENT_F64, SHAPE(ANY_LENGTH), &shares));
    if (tensor_count(shares) < 1 || tensor_count(shares) > MOST_MEMBERS)
        return refuse("a blend has 1 to %d members", MOST_MEMBERS);
    self->count = (int)tensor_count(shares);
    self->shares = shares->data;
    for (int at = 0; at < self->count; at++)
        if (!(self->shares[at] > 0))
            return refuse("a member's weight is not above 0");
    return OK;
}

/* Adds the columns that a member reads to those that the blend does. Either may be NULL. */
static status join_layout(arena *memory, const table *more, const table **all) {
    table *joined = *all ? table_like(memory, *all) : table_new(memory);
    for (int at = 0; more && at < more->width; at++) {
        const column *each = more->columns[at];
        const column *earlier = table_find(joined, each->name);
        if (!earlier)
            table_add(joined, each->name, each->type, each->words);
        else if (earlier->type != each->type)
            return refuse("its members read the column '%s' both as %s and as %s; give it one type "
                          "where it is read",
                          each->name, column_type_names[earlier->type],
                          column_type_names[each->type]);
    }
    *all = joined->width > 0 ? joined : NULL;
    return OK;
}

/* A blend of cross-domain models is asked with histories in their source, which must be one. */
static status adopt_source(model *self, const state *own) {
    const source_domain *chosen = NULL;
    for (int at = 0; at < own->count; at++) {
        const source_domain *each = own->members[at].model->source;
        if (each && chosen && !source_is_alike(chosen, each))
            return refuse("its members have different sources; give them the same rows, and read "
                          "any values in one way");
        if (each && (!chosen || chosen->feedback.kind == FEEDBACK_BINARY))
            chosen = each;
    }
    if (chosen) {
        source_domain *source = arena_copy(self->memory, chosen, sizeof *chosen);
        source_align(self->memory, source, self->users, self->items);
        self->source = source;
    }
    return OK;
}

static status load(model *self, const parts *weights) {
    state *own = NEW(self->memory, state, 1);
    model_kind *kind = arena_copy(self->memory, self->kind, sizeof *kind);
    TRY(load_rule(own, weights));
    for (int at = 0; at < own->count; at++) {
        base *each = &own->members[at];
        TRY(base_load(self->memory, self, member_branch(weights, at), each));
        for (int32_t item = 0; item < each->model->items->count; item++)
            if (each->items[item] == NO_CODE)
                return refuse("one of its members has an item that it lacks");
        TRY(join_layout(self->memory, each->model->profile, &self->profile));
        TRY(join_layout(self->memory, each->model->details, &self->details));
        self->slow |= each->model->slow;
        if (!each->model->kind->rank)
            kind->rank = NULL;
    }
    self->kind = kind;
    self->state = own;
    return adopt_source(self, own);
}

float blend_mean(const float *values, const double *weights, int count) {
    double sum = 0;
    double total = 0;
    for (int at = 0; at < count; at++) {
        if (!isnan(values[at])) {
            sum += weights[at] * values[at];
            total += weights[at];
        }
    }
    return total > 0 ? (float)(sum / total) : NAN;
}

/* Each member's yardstick for each query: [members][queries] */
typedef struct {
    const yardstick *of[MOST_MEMBERS];
} yardsticks;

static const yardstick *yardsticks_of(const state *self, const queries *asked, shortlist *best) {
    yardstick *all = NEW(asked->memory, yardstick, asked->count);
    for (int32_t query = 0; query < asked->count; query++) {
        shortlist_sort(&best[query]);
        all[query] = yardstick_from(self->rule, &best[query]);
    }
    return all;
}

/* From the items that each user could be offered. */
static yardsticks over_catalogue(const model *self, const queries *asked) {
    const state *own = self->state;
    const sparse *excluded = self->repeats ? NULL : &asked->taken.seen;
    yardsticks found = {0};
    for (int at = 0; at < own->count; at++)
        found.of[at] = yardsticks_of(
            own, asked, base_best(&own->members[at], asked, excluded, YARDSTICK_LENGTH));
    return found;
}

/* For a blend that needs candidates, they are all that there is to compare with. */
static yardsticks over_candidates(const state *self, const queries *asked, const verdicts *raw) {
    yardsticks found = {0};
    for (int at = 0; at < self->count; at++) {
        shortlist *best = shortlists_new(asked->memory, asked->count, YARDSTICK_LENGTH);
        for (int32_t query = 0; self->rule.kind != BLEND_NONE && query < asked->count; query++)
            FOR_ENTRIES (entry, &raw->pairs, query)
                shortlist_offer(&best[query], raw->pairs.indices[entry],
                                raw->values[entry * self->count + at]);
        found.of[at] = yardsticks_of(self, asked, best);
    }
    return found;
}

/* The members' own scores, not yet scaled. */
static verdicts consult(arena *memory, const state *self, const queries *asked, sparse pairs) {
    verdicts raw = {pairs, NEW(memory, float, sparse_entries(&pairs) * self->count)};
    for (int at = 0; at < self->count; at++)
        base_score(&self->members[at], asked, &pairs, raw.values + at, self->count);
    return raw;
}

static void rescale(const state *self, const yardsticks *measures, verdicts *given) {
    for (int32_t query = 0; query < given->pairs.rows; query++) {
        FOR_ENTRIES (entry, &given->pairs, query) {
            float *values = given->values + entry * self->count;
            bool has_score = false;
            for (int at = 0; at < self->count; at++)
                has_score |= !isnan(values[at]);
            for (int at = 0; has_score && at < self->count; at++)
                values[at] = yardstick_measure(&measures->of[at][query], values[at]);
        }
    }
}

static void score(const model *self, const queries *asked, const sparse *pairs, float *scores) {
    const state *own = self->state;
    verdicts given = consult(asked->memory, own, asked, *pairs);
    yardsticks measures = self->kind->rank && own->rule.kind != BLEND_NONE
                              ? over_catalogue(self, asked)
                              : over_candidates(own, asked, &given);
    rescale(own, &measures, &given);
    for (int64_t entry = 0; entry < sparse_entries(pairs); entry++)
        scores[entry] = blend_mean(given.values + entry * own->count, own->shares, own->count);
}

static verdicts on_favourites(const model *self, const queries *asked, const yardsticks *measures) {
    SCRATCH(scratch);
    const state *own = self->state;
    int64_t room = (int64_t)asked->count * own->count * YARDSTICK_LENGTH;
    int32_t *query_of = NEW(scratch, int32_t, room);
    int32_t *item_of = NEW(scratch, int32_t, room);
    int64_t count = 0;
    for (int32_t query = 0; query < asked->count; query++) {
        for (int at = 0; at < own->count; at++) {
            const yardstick *each = &measures->of[at][query];
            for (int32_t place = 0; place < each->count; place++, count++) {
                query_of[count] = query;
                item_of[count] = each->best[place].item;
            }
        }
    }
    verdicts given = consult(asked->memory, own, asked,
                             sparse_from_cells(asked->memory, asked->count, self->items->count,
                                               query_of, item_of, count));
    rescale(own, measures, &given);
    return given;
}

verdicts blend_verdicts(const model *self, const queries *asked) {
    yardsticks measures = over_catalogue(self, asked);
    return on_favourites(self, asked, &measures);
}

static void offer(const state *self, const verdicts *given, shortlist *lists) {
    for (int32_t query = 0; query < given->pairs.rows; query++)
        FOR_ENTRIES (entry, &given->pairs, query)
            shortlist_offer(
                &lists[query], given->pairs.indices[entry],
                blend_mean(given->values + entry * self->count, self->shares, self->count));
}

/* Whether an item that is among no member's best could still get in. A mean is at most its largest
 * term, and a member with a short list has no score for the rest. */
static bool is_open(const state *self, const yardsticks *measures, int32_t query,
                    const shortlist *list) {
    bool has_more = false;
    bool reaches = false;
    for (int at = 0; at < self->count; at++) {
        const yardstick *each = &measures->of[at][query];
        bool is_full = each->count == YARDSTICK_LENGTH;
        has_more |= is_full;
        reaches |=
            yardstick_measure(each, is_full ? each->best[each->count - 1].score : NAN) >= list->bar;
    }
    return has_more && reaches;
}

/* Offers all the other items to some open lists from `first` on, and gives where it stopped. */
static int32_t offer_rest(const state *self, const queries *asked, const yardsticks *measures,
                          const sparse *offered, int32_t first, shortlist *lists) {
    SCRATCH(scratch);
    sparse rest = sparse_new(scratch, asked->count, offered->columns,
                             (int64_t)MOST_PAIRS + offered->columns, false);
    int64_t count = 0;
    int32_t end = first;
    for (int32_t query = first; query < asked->count; query++) {
        end += count < MOST_PAIRS;
        if (query < end && is_open(self, measures, query, &lists[query]))
            for (int32_t item = 0; item < rest.columns; item++)
                if (shortlist_allows(&lists[query], item) && sparse_find(offered, query, item) < 0)
                    rest.indices[count++] = item;
        rest.starts[query + 1] = count;
    }
    if (count > 0) {
        verdicts given = consult(scratch, self, asked, rest);
        rescale(self, measures, &given);
        offer(self, &given, lists);
    }
    return end;
}

/* The lists are exact, though the members' favourites nearly always settle them. */
static void rank(const model *self, const queries *asked, shortlist *lists) {
    const state *own = self->state;
    yardsticks measures = over_catalogue(self, asked);
    verdicts given = on_favourites(self, asked, &measures);
    offer(own, &given, lists);
    for (int32_t query = 0; query < asked->count;)
        query = is_open(own, &measures, query, &lists[query])
                    ? offer_rest(own, asked, &measures, &given.pairs, query, lists)
                    : query + 1;
}

/* Each member says so for itself, by giving no score. */
static bool answers(const model *self, const queries *asked, int32_t query) {
    (void)self;
    (void)asked;
    (void)query;
    return true;
}

/* The reasons are those of the heaviest member that has any. */
static void explain(const model *self, const inquiry *asked) {
    const state *own = self->state;
    int chosen = -1;
    for (int at = 0; at < own->count; at++)
        if (own->members[at].model->kind->explain &&
            (chosen < 0 || own->shares[at] > own->shares[chosen]))
            chosen = at;
    if (chosen >= 0)
        base_explain(&own->members[chosen], asked);
}

const model_kind blend_model = {
    .name = "blend",
    .load = load,
    .answers = answers,
    .rank = rank,
    .score = score,
    .explain = explain,
};
