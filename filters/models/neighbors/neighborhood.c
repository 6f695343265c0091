/* The stored form:
 *
 *   ratings, similarity   text
 *   threshold             a number
 *   neighbors             i4 [users, most]: each user's, best first; absent with a threshold alone
 *   similarities          f4 [users, most]: 0 past the last neighbour
 *
 * Other questions take a search, whose index is built when the first of them comes. */

#include "filters/models/neighbors/neighborhood.h"

#include "filters/math/floats.h"
#include "filters/models/saved.h"

#include <math.h>
#include <sys/param.h>

const char *const rating_rule_names[] = {"strength", "share", NULL};

struct neighborhood {
    neighborhood_rules rules;
    const histories *taken;
    const int32_t *neighbors;
    const float *similarities;
    arena *index_memory;
    likeness *index; /* NULL until it is needed */
};

struct neighbor_finder {
    neighborhood *among;
    const queries *asked;
    scored *found; /* [room] */
    int32_t room;
    sparse ratings; /* of the queries; these two are set at the first search */
    likeness_searcher searcher;
};

/* A share is a count over the user's total, which cancels when shares are scaled between the user's
 * least and greatest. */
const float *rate_row(const sparse *pairs, int32_t row, rating_rule rule, float *room) {
    enum { LOWEST = 1, HIGHEST = 5 };
    const float *values = pairs->values ? pairs->values + pairs->starts[row] : NULL;
    if (rule == RATINGS_STRENGTH)
        return values;
    int32_t count = sparse_length(pairs, row);
    for (int32_t at = 0; !values && at < count; at++)
        room[at] = 1;
    floats_stretch(room, values ? values : room, count, LOWEST, HIGHEST);
    return room;
}

static sparse rate_all(arena *memory, const histories *taken, rating_rule rule) {
    const sparse *pairs = rated_pairs(taken, rule);
    sparse ratings = *pairs;
    if (rule == RATINGS_STRENGTH)
        return ratings;
    ratings.values = NEW(memory, float, sparse_entries(pairs));
    for (int32_t row = 0; row < pairs->rows; row++)
        rate_row(pairs, row, rule, ratings.values + pairs->starts[row]);
    return ratings;
}

static likeness compare_users(arena *memory, const histories *taken, neighborhood_rules rules) {
    sparse ratings = rate_all(memory, taken, rules.ratings);
    return likeness_new(memory, &ratings, rules.similarity, rules.threshold);
}

void neighborhood_fit(const training *data, neighborhood_rules rules, parts *weights) {
    parts_put_text(weights, "ratings", rating_rule_names[rules.ratings]);
    parts_put_text(weights, "similarity", likeness_names[rules.similarity]);
    parts_put_number(weights, "threshold", rules.threshold);
    if (rules.most == 0)
        return;
    SCRATCH(scratch);
    int32_t users = data->taken.seen.rows;
    int64_t most = MIN(rules.most, users);
    likeness alike = compare_users(scratch, &data->taken, rules);
    const shortlist *lists = likeness_nearest(scratch, &alike, (int32_t)most);
    int32_t *neighbors = parts_add(weights, "neighbors", ELEMENT_I32, SHAPE(users, most));
    float *similarities = parts_add(weights, "similarities", ELEMENT_F32, SHAPE(users, most));
    for (int32_t user = 0; user < users; user++) {
        for (int32_t at = 0; at < lists[user].count; at++) {
            neighbors[user * most + at] = lists[user].entries[at].item;
            similarities[user * most + at] = lists[user].entries[at].score;
        }
    }
}

static status load_neighbors(neighborhood *self, const parts *weights, int32_t users) {
    const tensor *neighbors;
    const tensor *similarities;
    TRY(parts_get(weights, "neighbors", ELEMENT_I32, SHAPE(users, ANY_LENGTH), &neighbors));
    TRY(parts_get(weights, "similarities", ELEMENT_F32, neighbors->shape, &similarities));
    self->neighbors = neighbors->data;
    self->similarities = similarities->data;
    if (neighbors->shape.lengths[1] < 1 || neighbors->shape.lengths[1] > users)
        return refuse("the part 'neighbors' must hold from 1 to %d for each user", users);
    self->rules.most = (int32_t)neighbors->shape.lengths[1];
    for (int64_t at = 0, count = tensor_count(neighbors); at < count; at++)
        if (self->neighbors[at] < 0 || self->neighbors[at] >= users)
            return refuse("the part 'neighbors' names a user that the model lacks");
    return OK;
}

status neighborhood_load(const model *trained, const parts *weights, neighborhood **loaded) {
    neighborhood *self = *loaded = NEW(trained->memory, neighborhood, 1);
    self->taken = &trained->taken;
    self->index_memory = arena_new(trained->memory);
    int ratings;
    int similarity;
    TRY(saved_choice(weights, "ratings", rating_rule_names, &ratings));
    TRY(saved_choice(weights, "similarity", likeness_names, &similarity));
    self->rules = (neighborhood_rules){(rating_rule)ratings, (likeness_measure)similarity};
    TRY(parts_get_number(weights, "threshold", &self->rules.threshold));
    return parts_has(weights, "neighbors") ? load_neighbors(self, weights, trained->users->count)
                                           : OK;
}

const neighborhood_rules *neighborhood_rules_of(const neighborhood *self) {
    return &self->rules;
}

static const likeness *index_of(neighborhood *self) {
#pragma omp critical(neighborhood_index)
    if (!self->index) {
        self->index = NEW(self->index_memory, likeness, 1);
        *self->index = compare_users(self->index_memory, self->taken, self->rules);
        likeness_index(self->index_memory, self->index);
    }
    return self->index;
}

neighbor_finder *neighbor_finder_new(neighborhood *among, const queries *asked) {
    neighbor_finder *self = NEW(asked->memory, neighbor_finder, 1);
    int32_t room = among->rules.most ? among->rules.most : among->taken->seen.rows;
    *self = (neighbor_finder){among, asked, NEW(asked->memory, scored, room), room};
    return self;
}

static int32_t search(neighbor_finder *self, int32_t query) {
    const queries *asked = self->asked;
    if (!self->searcher.among) {
        self->ratings = rate_all(asked->memory, &asked->taken, self->among->rules.ratings);
        self->searcher = likeness_searcher_new(asked->memory, index_of(self->among));
    }
    shortlist list = shortlist_over(self->found, self->room);
    int32_t asker = queries_identity(asked, query);
    likeness_search(&self->searcher, &self->ratings, query, asker, &list);
    shortlist_sort(&list);
    return list.count;
}

static int32_t recall(neighbor_finder *self, int32_t user) {
    const int32_t *neighbors = self->among->neighbors + (int64_t)user * self->room;
    const float *similarities = self->among->similarities + (int64_t)user * self->room;
    int32_t count = 0;
    for (; count < self->room && similarities[count] > 0; count++)
        self->found[count] = (scored){neighbors[count], similarities[count]};
    return count;
}

const scored *neighbors_of(neighbor_finder *self, int32_t query, int32_t *count) {
    int32_t user = self->asked->users[query];
    *count = user != NO_CODE && self->among->neighbors ? recall(self, user) : search(self, query);
    return self->found;
}
