/* bpr: Bayesian personalised ranking (Rendle et al. 2009), with item biases.
 *
 * Threads never share a vector, so the result does not depend on timing. The users are cut into one
 * group per thread, and each epoch deals the items at random into as many. A liked item is compared
 * with another of its own group. In turn t, user group g learns from item group g + t. */

#include "filters/math/pairwise.h"
#include "filters/math/random.h"
#include "filters/models/factors.h"

#include <math.h>
#include <omp.h>
#include <string.h>

#define MOST_RATE 1
#define MOST_L2 1

enum {
    BIAS_COLUMNS = 1,
    MOST_GROUPS = 64,
    LEAST_GROUP = 128, /* items; so that a group is a fair sample of the catalogue */
    MOST_DRAWS = 16,   /* for an item that the user has not liked, before the pair is skipped */
    MOST_FOLD_EPOCHS = 200,
};

typedef struct {
    int64_t factors;
    int64_t epochs;
    double learning_rate;
    double l2;
} settings;

static const option options[] = {
    OPTION_FACTORS(settings, 64),
    OPTION_EPOCHS(settings, 100),
    OPTION_REAL(settings, learning_rate, 0.05, .above = true, .max = MOST_RATE,
                .help = "size of each gradient step"),
    OPTION_REAL(settings, l2, 0.01, .max = MOST_L2,
                .help = "penalty on the squared length of the vectors in each step"),
    {0},
};

/* One user group's steps with one item group. */
typedef struct {
    triple *triples;
    int64_t count;
} block;

typedef struct {
    const sparse *liked;
    int32_t groups;
    int32_t first_user[MOST_GROUPS + 1];
    int32_t first_item[MOST_GROUPS + 1]; /* places in `dealt` */
    int32_t *dealt;                      /* [items], group after group */
    uint8_t *group_of;                   /* [items] */
    triple *triples;                     /* [liked pairs] */
    block *blocks;                       /* [user groups, item groups] */
} schedule;

static schedule schedule_new(arena *memory, const sparse *liked) {
    int32_t groups = (int32_t)fmin(omp_get_max_threads(), MOST_GROUPS);
    while (groups > 1 && liked->columns < groups * LEAST_GROUP)
        groups--;
    schedule self = {.liked = liked,
                     .groups = groups,
                     .dealt = NEW(memory, int32_t, liked->columns),
                     .group_of = NEW(memory, uint8_t, liked->columns),
                     .triples = NEW(memory, triple, sparse_entries(liked)),
                     .blocks = NEW(memory, block, groups * groups)};
    for (int32_t item = 0; item < liked->columns; item++)
        self.dealt[item] = item;
    int32_t user = 0;
    for (int64_t group = 1; group <= groups; group++) {
        while (liked->starts[user] < sparse_entries(liked) * group / groups)
            user++;
        self.first_user[group] = user;
        self.first_item[group] = (int32_t)(liked->columns * group / groups);
    }
    return self;
}

static void deal_items(schedule *self, generator *draws) {
    random_shuffle(draws, self->dealt, self->liked->columns, sizeof(int32_t));
    for (int32_t group = 0; group < self->groups; group++)
        for (int32_t at = self->first_item[group]; at < self->first_item[group + 1]; at++)
            self->group_of[self->dealt[at]] = (uint8_t)group;
}

/* An item of the pool that the user has not liked, or NO_CODE. A NULL pool is 0 .. size - 1. */
static int32_t draw_other(const sparse *liked, int32_t user, const int32_t *pool, int32_t size,
                          generator *draws) {
    for (int tries = 0; tries < MOST_DRAWS; tries++) {
        int32_t place = (int32_t)random_below(draws, size);
        int32_t item = pool ? pool[place] : place;
        if (sparse_find(liked, user, item) < 0)
            return item;
    }
    return NO_CODE;
}

/* Keeps the block in a uniformly random order. */
static void block_add(block *self, triple added, generator *draws) {
    uint64_t place = random_below(draws, self->count + 1);
    self->triples[self->count++] = self->triples[place];
    self->triples[place] = added;
}

/* Fills one user group's blocks with a triple for each of its pairs. */
static void draw_triples(const schedule *self, int32_t users, generator draws) {
    const sparse *liked = self->liked;
    int64_t first = liked->starts[self->first_user[users]];
    int64_t end = liked->starts[self->first_user[users + 1]];
    int64_t sizes[MOST_GROUPS] = {0};
    for (int64_t at = first; at < end; at++)
        sizes[self->group_of[liked->indices[at]]]++;
    block blocks[MOST_GROUPS];
    for (int32_t group = 0; group < self->groups; first += sizes[group++])
        blocks[group] = (block){.triples = self->triples + first};

    for (int32_t user = self->first_user[users]; user < self->first_user[users + 1]; user++) {
        FOR_ENTRIES (at, liked, user) {
            int32_t group = self->group_of[liked->indices[at]];
            int32_t size = self->first_item[group + 1] - self->first_item[group];
            int32_t other =
                draw_other(liked, user, self->dealt + self->first_item[group], size, &draws);
            if (other != NO_CODE)
                block_add(&blocks[group], (triple){user, liked->indices[at], other}, &draws);
        }
    }
    memcpy(self->blocks + (int64_t)users * self->groups, blocks, self->groups * sizeof(block));
}

/* Returns the mean loss of the epoch's steps. */
static double run_epoch(schedule *self, const pairwise *learner, uint64_t seed) {
    int32_t groups = self->groups;
    generator draws = random_stream(seed, groups);
    deal_items(self, &draws);
    double losses[MOST_GROUPS] = {0};
#pragma omp parallel num_threads(groups)
    {
#pragma omp for
        for (int32_t users = 0; users < groups; users++)
            draw_triples(self, users, random_stream(seed, users));
        for (int32_t turn = 0; turn < groups; turn++) {
#pragma omp for
            for (int32_t users = 0; users < groups; users++) {
                block steps = self->blocks[users * groups + (users + turn) % groups];
                losses[users] += pairwise_descend(learner, steps.triples, steps.count);
            }
        }
    }
    double loss = 0;
    for (int32_t users = 0; users < groups; users++)
        loss += losses[users];
    return loss / (double)sparse_entries(self->liked);
}

static pairwise learner_for(const settings *with, const matrix *users, const embeddings *fitted) {
    return (pairwise){.users = users,
                      .items = &fitted->items,
                      .held = fitted->factors,
                      .learning_rate = (float)with->learning_rate,
                      .l2 = (float)with->l2};
}

static double bytes(const training *data, const void *given) {
    const settings *with = given;
    return factors_bytes(data, with->factors, BIAS_COLUMNS) +
           (double)sparse_entries(&data->taken.liked) * sizeof(triple);
}

static status fit(const training *data, const void *given, parts *weights) {
    const settings *with = given;
    const sparse *liked = &data->taken.liked;
    embeddings fitted = factors_add(weights, data, with->factors, BIAS_COLUMNS);
    parts_put_number(weights, "epochs", (double)with->epochs);
    parts_put_number(weights, "learning_rate", with->learning_rate);
    parts_put_number(weights, "l2", with->l2);
    factors_randomize(&fitted, liked, 0.1, data->seed);

    SCRATCH(scratch);
    schedule plan = schedule_new(scratch, liked);
    pairwise learner = learner_for(with, &fitted.users, &fitted);
    for (int64_t epoch = 1; epoch <= with->epochs; epoch++) {
        double loss = run_epoch(&plan, &learner, random_hash(data->seed, epoch));
        TRY_AT(factors_report_epoch(epoch, with->epochs, loss), "learning_rate %g is too high",
               with->learning_rate);
    }
    TRY_AT(factors_check(&fitted), "learning_rate %g is too high", with->learning_rate);
    return OK;
}

/* The steps that training would have taken for this user, with the items held still. */
static void fold(const void *context, const embeddings *fitted, const queries *asked, int32_t query,
                 float *vector) {
    const settings *with = context;
    const sparse *liked = &asked->taken.liked;
    matrix user = {.rows = 1, .width = fitted->items.width, .values = vector};
    pairwise learner = learner_for(with, &user, fitted);
    learner.items_fixed = true;
    generator draws = random_stream(0, 0);
    block steps = {.triples = NEW(asked->memory, triple, sparse_length(liked, query))};
    for (int64_t epoch = 0; epoch < with->epochs; epoch++) {
        steps.count = 0;
        FOR_ENTRIES (at, liked, query) {
            int32_t other = draw_other(liked, query, NULL, liked->columns, &draws);
            if (other != NO_CODE)
                block_add(&steps, (triple){0, liked->indices[at], other}, &draws);
        }
        pairwise_descend(&learner, steps.triples, steps.count);
    }
}

static status load(model *self, const parts *weights) {
    settings *with = NEW(self->memory, settings, 1);
    double epochs = 0;
    TRY(factors_get_setting(weights, "epochs", 1, INFINITY, &epochs));
    TRY(factors_get_setting(weights, "learning_rate", 0, MOST_RATE, &with->learning_rate));
    TRY(factors_get_setting(weights, "l2", 0, MOST_L2, &with->l2));
    with->epochs = (int64_t)fmin(epochs, MOST_FOLD_EPOCHS);
    return factors_load_folding(self, weights, BIAS_COLUMNS, fold, with, NULL);
}

const model_kind bpr_model = {
    .name = "bpr",
    .summary = "Learn user and item vectors that rank liked items above others",
    .details = "Bayesian personalised ranking: each epoch compares every liked pair with an item "
               "drawn uniformly from those the user has not liked. A score is the dot product of "
               "two vectors plus the item's bias; only the order of one user's scores has meaning. "
               "Counts are ignored. A new user's vector is learned from their history, with the "
               "items held still.",
    .options = options,
    .bytes = bytes,
    .fit = fit,
    .load = load,
    SCORED_BY_FACTORS,
};
