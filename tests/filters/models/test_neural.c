#include "filters/models/factors.h"
#include "filters/models/neural.h"
#include "filters/models/validation.h"
#include "filters/nn/operations.h"

#include <criterion/criterion.h>
#include <math.h>

/* Rows of every length from 0 to all the items, with a value that tells where each entry is. */
static histories random_histories(arena *memory, int32_t users, int32_t items, uint64_t seed) {
    generator draws = random_stream(seed, 0);
    sparse pairs = sparse_new(memory, users, items, (int64_t)users * items, true);
    for (int32_t user = 0, count = 0; user < users; user++) {
        for (int32_t item = 0; item < items; item++) {
            pairs.indices[count] = item;
            pairs.values[count] = (float)(user * items + item);
            count += (int32_t)random_below(&draws, users - 1) < user;
        }
        pairs.starts[user + 1] = count;
    }
    return (histories){pairs, pairs};
}

Test(neural, negatives_are_uniform_over_what_is_not_liked) {
    enum { USERS = 40, ITEMS = 13, ROUNDS = 6000 };
    SCRATCH(memory);
    sparse liked = random_histories(memory, USERS, ITEMS, 1).liked;
    generator draws = random_stream(2, 0);
    int32_t users[USERS];
    int32_t count = 0;
    for (int32_t user = 0; user < USERS; user++)
        if (sparse_length(&liked, user) > 0)
            users[count++] = user;
    int counts[USERS][ITEMS] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        int32_t items[USERS];
        neural_negatives(&liked, users, count, &draws, items);
        for (int32_t at = 0; at < count; at++)
            counts[at][items[at]]++;
    }
    for (int32_t at = 0; at < count; at++) {
        int32_t lacked = ITEMS - sparse_length(&liked, users[at]);
        int expected = ROUNDS / (lacked ? lacked : ITEMS);
        for (int32_t item = 0; item < ITEMS; item++) {
            bool barred = lacked && sparse_find(&liked, users[at], item) >= 0;
            cr_assert(barred ? counts[at][item] == 0
                             : abs(counts[at][item] - expected) < expected / 4);
        }
    }
}

Test(neural, every_pair_is_held_out_or_kept_with_its_value) {
    enum { USERS = 200, ITEMS = 30, JUDGED = 120 };
    SCRATCH(memory);
    histories taken = random_histories(memory, USERS, ITEMS, 3);
    validation_part part = validation_hold_out(memory, &taken, 0.5, JUDGED, 4);
    cr_assert_eq(part.held.rows, JUDGED);
    cr_assert_gt(part.users[JUDGED - 1], JUDGED + 50, "they are a sample, not the first");
    for (int32_t user = 0; user < USERS; user++) {
        int32_t row = sorted_position(part.users, JUDGED, user);
        int32_t held = row < 0 ? 0 : sparse_length(&part.held, row);
        int32_t length = sparse_length(&taken.liked, user);
        cr_assert(row < 0 || (held > 0 && held < length && abs(2 * held - length) <= 1));
        cr_assert_eq(sparse_length(&part.rest.seen, user), length - held);
        FOR_ENTRIES (at, &taken.liked, user) {
            int32_t item = taken.liked.indices[at];
            int64_t kept = sparse_find(&part.rest.liked, user, item);
            cr_assert_neq(kept >= 0, row >= 0 && sparse_find(&part.held, row, item) >= 0);
            cr_assert(kept < 0 || part.rest.liked.values[kept] == taken.liked.values[at]);
        }
    }
}

/* Everyone's list is the items from the last down. */
static void store_backwards(void *context, parts *weights) {
    embeddings fitted = factors_add(weights, context, 1, 0);
    for (int32_t user = 0; user < fitted.users.rows; user++)
        *matrix_row(&fitted.users, user) = 1;
    for (int32_t item = 0; item < fitted.items.rows; item++)
        *matrix_row(&fitted.items, item) = (float)item;
}

Test(neural, the_measure_is_ndcg_with_seen_items_masked) {
    SCRATCH(memory);
    sparse seen = sparse_from_cells(memory, 3, 30, (int32_t[]){0, 2}, (int32_t[]){29, 0}, 2);
    validation_part part = {
        .rest = {seen, seen},
        .users = (int32_t[]){0, 2},
        .held = sparse_from_cells(memory, 2, 30, (int32_t[]){0, 1, 1}, (int32_t[]){28, 27, 9}, 3)};
    parts *weights = parts_new(memory);
    store_backwards(&(training){.taken = part.rest}, weights);
    /* One has theirs first; the other has one third, and one just past the list. */
    double expected = (1 + 0.5 / (1 + 1 / log2(3))) / 2;
    double found = validation_measure(&part, model_kind_named("factors"), weights);
    cr_assert_float_eq(found, expected, 1e-12);
}

/* A model that never gets better, and notes what it is given. */
typedef struct {
    training data;
    const nn_parameter *weight;
    const sparse *liked;
    int phases;
    int64_t pairs[2]; /* read in each phase */
    int64_t met[2];   /* in its batches */
    int64_t wrong;
    bool spoils;   /* in its second phase */
    float started; /* the weight, as the latest phase began */
} spy;

static void spy_read(void *context, arena *memory, const histories *taken) {
    (void)memory;
    spy *self = context;
    self->liked = &taken->liked;
    self->started = self->weight->values[0];
    self->pairs[self->phases++] = sparse_entries(self->liked);
}

static nn_value *spy_loss(void *context, nn_tape *tape, const neural_batch *batch) {
    spy *self = context;
    self->met[self->phases - 1] += batch->count;
    for (int32_t at = 0; at < neural_batch_size(batch); at++) {
        int32_t user = batch->users[at % batch->count];
        int64_t entry = sparse_find(self->liked, user, batch->items[at]);
        if (at < batch->count)
            self->wrong += entry != batch->entries[at];
        else
            self->wrong += entry >= 0 && sparse_length(self->liked, user) < self->liked->columns;
    }
    return nn_l2(nn_use(tape, self->weight), 1);
}

static void spy_store(void *context, parts *weights) {
    spy *self = context;
    if (self->spoils && self->phases == 2)
        factors_add(weights, &self->data, 1, 0);
    else
        store_backwards(&self->data, weights);
}

static spy spied_fit(arena *memory, int32_t users, double validation, bool spoils) {
    spy self = {.data = {.memory = memory, .taken = random_histories(memory, users, 20, 5)},
                .spoils = spoils};
    nn_network *network = nn_network_new(memory, 0);
    self.weight = nn_parameter_new(network, "weight", 1, 1, 1, 0);
    neural_model watched = {.kind = model_kind_named("factors"),
                            .lesson = {.network = network, .context = &self, .whole_batches = true},
                            .read = spy_read,
                            .loss = spy_loss,
                            .store = spy_store};
    neural_settings with = {.loop = {.epochs = 9, .batch = 8, .learning_rate = 0.01, .patience = 2},
                            .negatives = 3,
                            .validation = validation};
    cr_assert_eq(neural_fit(&watched, &self.data, &with, parts_new(memory)), OK);
    cr_assert_eq(self.wrong, 0);
    return self;
}

Test(neural, held_out_pairs_join_only_after_the_stop) {
    SCRATCH(memory);
    spy seen = spied_fit(memory, 100, 0.2, false);
    int64_t all = sparse_entries(&seen.data.taken.liked);
    cr_assert_eq(seen.phases, 2);
    cr_assert_float_eq((double)seen.pairs[0] / (double)all, 0.8, 0.02);
    cr_assert_eq(seen.met[0], 3 * seen.pairs[0]);
    cr_assert(seen.pairs[1] == all && seen.met[1] == all);
}

Test(neural, a_last_phase_that_spoils_the_ranking_is_undone) {
    SCRATCH(memory);
    for (int spoils = 0; spoils < 2; spoils++) {
        spy seen = spied_fit(memory, 100, 0.2, spoils);
        cr_assert_eq(seen.weight->values[0] == seen.started, spoils);
    }
}

Test(neural, without_enough_to_validate_on_every_epoch_has_every_pair) {
    SCRATCH(memory);
    spy runs[] = {spied_fit(memory, 100, 0, false), spied_fit(memory, 5, 0.2, false)};
    for (int at = 0; at < COUNT_OF(runs); at++) {
        cr_assert_eq(runs[at].phases, 1);
        cr_assert_eq(runs[at].met[0], 9 * sparse_entries(&runs[at].data.taken.liked));
    }
}
