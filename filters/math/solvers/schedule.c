/* The users are cut into one worker per thread. Each epoch deals the items at random into groups,
 * and a liked item is compared with another of its own group. Workers take the groups in rotation,
 * so no two hold the same one, and a group is small enough to stay in the cache meanwhile. A worker
 * works on a copy of its group's vectors, since neighbouring rows share cache lines. */

#include "filters/math/solvers/schedule.h"

#include "filters/math/random.h"

#include <math.h>
#include <omp.h>
#include <string.h>

enum {
    MOST_WORKERS = 64,
    MOST_GROUPS = 256,
    LEAST_GROUP = 128,       /* items; so that a group is a fair sample of the catalogue */
    GROUP_BYTES = 600 << 10, /* of item vectors */
    MOST_DRAWS = 16,
    MIXED = 256, /* a triple changes places with one of this many before it */
};

/* One worker's steps with one group. Items go by their places in the group. */
typedef struct {
    triple *triples;
    int64_t count;
} block;

struct schedule {
    const sparse *liked;
    int32_t workers;
    int32_t groups; /* a multiple of `workers` */
    int32_t first_user[MOST_WORKERS + 1];
    int32_t first_item[MOST_GROUPS + 1]; /* places in `dealt` */
    int32_t *dealt;                      /* [items], group after group */
    uint8_t *group_of;                   /* [items] */
    int32_t *place_of;                   /* [items], within the group */
    matrix copies[MOST_WORKERS];         /* [items of a group, width] */
    triple *triples;                     /* [liked pairs] */
    block *blocks;                       /* [workers, groups] */
};

schedule *schedule_new(arena *memory, const sparse *liked, int32_t width) {
    int32_t items = liked->columns;
    int32_t most = (int32_t)fmax(1, fmin(MOST_GROUPS, (double)items / LEAST_GROUP));
    int32_t workers = (int32_t)fmin(fmin(omp_get_max_threads(), MOST_WORKERS), most);
    double wanted = ceil((double)items * width * sizeof(float) / GROUP_BYTES / workers);
    int32_t groups = workers * (int32_t)fmin(wanted, (double)most / workers);

    schedule *self = NEW(memory, schedule, 1);
    *self = (schedule){.liked = liked, .workers = workers, .groups = groups};
    self->dealt = NEW(memory, int32_t, items);
    self->group_of = NEW(memory, uint8_t, items);
    self->place_of = NEW(memory, int32_t, items);
    for (int32_t worker = 0; worker < workers; worker++)
        self->copies[worker] = matrix_new(memory, items / groups + 1, width);
    self->triples = NEW(memory, triple, sparse_entries(liked));
    self->blocks = NEW(memory, block, workers * groups);
    for (int32_t item = 0; item < items; item++)
        self->dealt[item] = item;
    for (int64_t group = 1; group <= groups; group++)
        self->first_item[group] = (int32_t)(items * group / groups);
    for (int32_t worker = 1, user = 0; worker <= workers; worker++) {
        while (liked->starts[user] < sparse_entries(liked) * worker / workers)
            user++;
        self->first_user[worker] = user;
    }
    return self;
}

static void deal_items(schedule *self, generator draws) {
    random_shuffle(&draws, self->dealt, self->liked->columns, sizeof(int32_t));
    for (int32_t group = 0; group < self->groups; group++)
        for (int32_t at = self->first_item[group]; at < self->first_item[group + 1]; at++) {
            self->group_of[self->dealt[at]] = (uint8_t)group;
            self->place_of[self->dealt[at]] = at - self->first_item[group];
        }
}

/* marks: [items] */
static void mark_row(const sparse *liked, int32_t row, bool *marks, bool value) {
    FOR_ENTRIES (at, liked, row)
        marks[liked->indices[at]] = value;
}

/* Completes the triple with the place of an unmarked item of the pool, and adds it.
 * A pool of NULL is 0 .. size - 1. */
static inline void add_triple(block *self, triple added, const int32_t *pool, int32_t size,
                              const bool *marks, generator *draws) {
    for (int tries = 0; tries < MOST_DRAWS; tries++) {
        added.other = (int32_t)random_below(draws, size);
        if (marks[pool ? pool[added.other] : added.other])
            continue;
        triple *end = self->triples + self->count++;
        triple *place = end - random_below(draws, self->count < MIXED ? self->count : MIXED);
        *end = *place;
        *place = added;
        return;
    }
}

static void draw_triples(const schedule *self, int32_t worker, generator draws) {
    const sparse *liked = self->liked;
    int64_t first = liked->starts[self->first_user[worker]];
    int64_t end = liked->starts[self->first_user[worker + 1]];
    int64_t sizes[MOST_GROUPS] = {0};
    for (int64_t at = first; at < end; at++)
        sizes[self->group_of[liked->indices[at]]]++;
    block blocks[MOST_GROUPS];
    for (int32_t group = 0; group < self->groups; group++) {
        blocks[group] = (block){.triples = self->triples + first};
        first += sizes[group];
    }

    SCRATCH(scratch);
    bool *marks = NEW(scratch, bool, liked->columns);
    for (int32_t user = self->first_user[worker]; user < self->first_user[worker + 1]; user++) {
        mark_row(liked, user, marks, true);
        FOR_ENTRIES (at, liked, user) {
            int32_t item = liked->indices[at];
            int32_t group = self->group_of[item];
            const int32_t *bounds = self->first_item + group;
            add_triple(&blocks[group], (triple){.user = user, .liked = self->place_of[item]},
                       self->dealt + bounds[0], bounds[1] - bounds[0], marks, &draws);
        }
        mark_row(liked, user, marks, false);
    }
    memcpy(self->blocks + (int64_t)worker * self->groups, blocks, self->groups * sizeof(block));
}

static double take_turn(const schedule *self, const pairwise *learner, int32_t worker,
                        int32_t turn) {
    pairwise own = *learner;
    own.items = &self->copies[worker];
    size_t bytes = (size_t)own.items->width * sizeof(float);
    double loss = 0;
    for (int32_t group = (worker + turn) % self->workers; group < self->groups;
         group += self->workers) {
        block steps = self->blocks[worker * self->groups + group];
        const int32_t *members = self->dealt + self->first_item[group];
        int32_t count = self->first_item[group + 1] - self->first_item[group];
        for (int32_t at = 0; at < count; at++)
            memcpy(matrix_row(own.items, at), matrix_row(learner->items, members[at]), bytes);
        loss += pairwise_descend(&own, steps.triples, steps.count);
        for (int32_t at = 0; at < count; at++)
            memcpy(matrix_row(learner->items, members[at]), matrix_row(own.items, at), bytes);
    }
    return loss;
}

double schedule_run(schedule *self, const pairwise *learner, uint64_t seed) {
    deal_items(self, random_stream(seed, MOST_WORKERS));
    double losses[MOST_WORKERS] = {0};
#pragma omp parallel num_threads(self->workers)
    {
#pragma omp for
        for (int32_t worker = 0; worker < self->workers; worker++)
            draw_triples(self, worker, random_stream(seed, worker));
        for (int32_t turn = 0; turn < self->workers; turn++) {
#pragma omp for
            for (int32_t worker = 0; worker < self->workers; worker++)
                losses[worker] += take_turn(self, learner, worker, turn);
        }
    }
    double loss = 0;
    for (int32_t worker = 0; worker < self->workers; worker++)
        loss += losses[worker];
    return loss / (double)sparse_entries(self->liked);
}

void schedule_run_user(const sparse *liked, int32_t row, const pairwise *learner, int64_t epochs) {
    SCRATCH(scratch);
    bool *marks = NEW(scratch, bool, liked->columns);
    mark_row(liked, row, marks, true);
    generator draws = random_stream(0, 0);
    block steps = {.triples = NEW(scratch, triple, sparse_length(liked, row))};
    for (int64_t epoch = 0; epoch < epochs; epoch++) {
        steps.count = 0;
        FOR_ENTRIES (at, liked, row)
            add_triple(&steps, (triple){.liked = liked->indices[at]}, NULL, liked->columns, marks,
                       &draws);
        pairwise_descend(learner, steps.triples, steps.count);
    }
}
