/* dmf: deep matrix factorisation (Xue et al. 2017).
 *
 * Beside the vectors of factors.h it stores `hidden`, `top_rating` and the tower `user/`, which
 * gives a new user a vector. The item tower is of no use once the items have theirs. */

#include "filters/models/dmf/dmf.h"

#include "filters/models/dmf/tower.h"
#include "filters/models/factors.h"
#include "filters/models/meaning.h"
#include "filters/models/saved.h"
#include "filters/nn/operations.h"

#include <float.h>
#include <math.h>
#include <omp.h>
#include <sys/param.h>

#define LEAST_COSINE 1e-6F

enum { STORED_AT_ONCE = 1024, LEAST_SHARE = 64 };

typedef enum { LOSS_RATING, LOSS_BINARY } loss_kind;
static const char *const loss_names[] = {"rating", "binary", NULL};

typedef struct {
    int64_t factors;
    integer_list hidden;
    loss_kind loss;
    double dropout;
    neural_settings shared;
} settings;

static const option options[] = {
    OPTION_FACTORS(settings, 64),
    OPTION_HIDDEN(settings, "64", "widths of each tower's layers before the last"),
    OPTION_CHOICE(settings, loss, "rating", .choices = loss_names,
                  .help = "what a liked pair's cosine should be: rating (over the top of the "
                          "scale; 1 unless feedback is rating) or binary (1)"),
    OPTION_REAL(settings, dropout, 0.5, .max = 0.9,
                .help = "share of the pairs that each training step hides from the towers"),
    NEURAL_OPTIONS(settings, 100, UNSET, 0.002, 3, 8, 0.1),
    NN_OPTION_L2(settings, shared.loop, 1, "weight decay"),
    {0},
};

typedef struct {
    const training *data;
    const settings *with;
    nn_network *network;
    tower user;
    tower item;
    double top_rating; /* 0 unless ratings are read */
} towers;

/* The liked pairs with their strengths, or with their ratings as shares of the top one. */
static sparse interactions(arena *memory, const histories *taken, double top_rating) {
    sparse pairs = taken->liked;
    if (top_rating == 0 || !taken->seen.values)
        return pairs;
    pairs.values = NEW(memory, float, sparse_entries(&pairs));
    for (int32_t user = 0; user < pairs.rows; user++) {
        FOR_ENTRIES (at, &pairs, user) {
            float rating = taken->seen.values[sparse_find(&taken->seen, user, pairs.indices[at])];
            pairs.values[at] = (float)fmin(fmax(rating / top_rating, 0), 1);
        }
    }
    return pairs;
}

static tower declare(nn_network *network, const char *side, int32_t inputs, const settings *with) {
    tower self = tower_new(network, side, inputs, &with->hidden, (int32_t)with->factors);
    self.dropout = with->dropout;
    return self;
}

static void read_pairs(void *context, arena *memory, const histories *taken) {
    towers *self = context;
    self->user.input = interactions(memory, taken, self->top_rating);
    self->item.input = sparse_transpose(memory, &self->user.input);
}

static nn_value *loss(void *context, nn_tape *tape, const neural_batch *batch) {
    const towers *self = context;
    int32_t liked = batch->count;
    int32_t size = neural_batch_size(batch);
    float *values = NN_NEW(tape, float, liked);
    for (int32_t at = 0; at < liked; at++)
        values[at] = sparse_value(&self->user.input, batch->entries[at]);
    float *targets = neural_batch_targets(tape, batch);
    if (self->with->loss == LOSS_RATING && self->top_rating > 0)
        memcpy(targets, values, liked * sizeof(float));

    nn_value *users = tower_blind_vectors(&self->user, tape, batch->users, liked,
                                          (partners){liked, batch->items, values});
    nn_value *items = tower_blind_vectors(&self->item, tape, batch->items, size,
                                          (partners){liked, batch->users, values});
    nn_value *cosines = nn_dot(nn_gather(users, neural_batch_rows(tape, batch), size), items);
    return nn_cross_entropy(cosines, targets, LEAST_COSINE);
}

static void store_vectors(const nn_network *network, const tower *side, matrix *vectors) {
    SCRATCH(scratch);
    nn_tape *tape = nn_tape_new(scratch, network, NN_SCORING, omp_get_max_threads());
    for (int32_t first = 0; first < vectors->rows; first += STORED_AT_ONCE) {
        nn_tape_reset(tape, 0);
        int32_t count = MIN(STORED_AT_ONCE, vectors->rows - first);
        sparse rows = sparse_slice(scratch, &side->input, first, count);
        const nn_value *found = tower_vectors(side, tape, &rows);
        for (int32_t at = 0; at < count; at++)
            memcpy(matrix_row(vectors, first + at), found->values + (int64_t)at * found->width,
                   found->width * sizeof(float));
    }
}

/* In training, an empty column is mostly an item whose one liked pair is hidden, so the tower
 * thinks well of it. That must not lift the items that were rated and never liked. */
static void silence_disliked(const towers *self, matrix *items) {
    const histories *all = &self->data->taken;
    bool any_disliked = sparse_entries(&all->seen) > sparse_entries(&all->liked);
    for (int32_t item = 0; any_disliked && item < items->rows; item++)
        if (sparse_length(&self->item.input, item) == 0)
            memset(matrix_row(items, item), 0, items->width * sizeof(float));
}

static void store(void *context, parts *weights) {
    const towers *self = context;
    embeddings fitted = factors_add(weights, self->data, self->with->factors, 0);
    store_vectors(self->network, &self->user, &fitted.users);
    store_vectors(self->network, &self->item, &fitted.items);
    silence_disliked(self, &fitted.items);
    hidden_put(weights, &self->with->hidden);
    parts_put_number(weights, "top_rating", self->top_rating);
    nn_network user_tower = *self->network;
    user_tower.count = self->item.layers[0].weights->position;
    nn_network_put(&user_tower, weights);
}

static double top_rating(const histories *taken) {
    if (!taken->seen.values || taken->liked.values)
        return 0;
    SCRATCH(scratch);
    int64_t count = sparse_entries(&taken->seen);
    double *ratings = NEW(scratch, double, count);
    for (int64_t at = 0; at < count; at++)
        ratings[at] = taken->seen.values[at];
    return fmax(ratings_top(ratings, count), 0);
}

neural_model dmf_network(const training *data, const void *given) {
    towers *self = NEW(data->memory, towers, 1);
    *self = (towers){.data = data, .with = given, .top_rating = top_rating(&data->taken)};
    self->network = nn_network_new(data->memory, data->seed);
    self->user = declare(self->network, "user", data->taken.liked.columns, given);
    self->item = declare(self->network, "item", data->taken.liked.rows, given);
    return (neural_model){
        .kind = model_kind_named("dmf"),
        .lesson = {.network = self->network, .context = self, .least_share = LEAST_SHARE},
        .read = read_pairs,
        .loss = loss,
        .store = store};
}

static status check(const void *given) {
    return hidden_check(&((const settings *)given)->hidden);
}

static status fit(const training *data, const void *given, parts *weights) {
    const settings *with = given;
    neural_model network = dmf_network(data, with);
    return neural_fit(&network, data, &with->shared, weights);
}

static double bytes(const training *data, const void *given) {
    const settings *with = given;
    double inputs = (double)data->taken.seen.rows + data->taken.seen.columns;
    double first = with->hidden.count ? (double)with->hidden.values[0] : 0;
    double units = hidden_units(&with->hidden) + (double)with->factors;
    return neural_bytes(data, inputs * first + 2 * hidden_weights(&with->hidden)) +
           neural_step_bytes(data, &with->shared, 5 * units) +
           factors_bytes(data, with->factors, 0);
}

static void fold(const void *context, const embeddings *fitted, const queries *asked, int32_t query,
                 float *vector) {
    const towers *self = context;
    SCRATCH(scratch);
    histories history = {sparse_slice(scratch, &asked->taken.seen, query, 1),
                         sparse_slice(scratch, &asked->taken.liked, query, 1)};
    sparse row = interactions(scratch, &history, self->top_rating);
    nn_tape *tape = nn_tape_new(scratch, self->network, NN_SCORING, 1);
    const nn_value *found = tower_vectors(&self->user, tape, &row);
    memcpy(vector, found->values, fitted->factors * sizeof(float));
}

static status load(model *self, const parts *weights) {
    towers *loaded = NEW(self->memory, towers, 1);
    embeddings fitted;
    TRY(factors_load(self, weights, 0, fold, loaded, &fitted));
    TRY(saved_number(weights, "top_rating", 0, FLT_MAX, &loaded->top_rating));
    settings with = {.factors = fitted.factors};
    TRY(hidden_get(weights, &with.hidden));
    loaded->network = nn_network_open(self->memory, weights);
    loaded->user = declare(loaded->network, "user", self->items->count, &with);
    return nn_network_check(loaded->network);
}

const model_kind dmf_model = {
    .name = "dmf",
    .summary = "Learn one network over a user's items and one over an item's users",
    .details = "Deep matrix factorisation: each tower of ReLU layers turns a row or a column of "
               "the liked pairs into a vector, and a score is the cosine of two vectors, from 0 to "
               "1. Training minimises its cross-entropy, with the pair in question hidden from "
               "both towers. Unset, batch is a 200th of the liked pairs. A new user's vector comes "
               "from their history, without training. "
               "See docs/dmf.md.",
    .options = options,
    .check = check,
    .bytes = bytes,
    .divides = DIVIDES_STEPS,
    .fit = fit,
    .load = load,
    SCORED_BY_FACTORS,
};
