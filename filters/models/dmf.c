/* dmf: deep matrix factorisation (Xue et al. 2017).
 *
 * Beside the vectors of factors.h it stores `hidden`, `top_rating` and the tower `user/`, which
 * gives a new user a vector. The item tower is of no use once the items have theirs. */

#include "filters/models/dmf.h"

#include "filters/models/factors.h"
#include "filters/models/hidden.h"
#include "filters/models/meaning.h"
#include "filters/nn/extend.h"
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
    int depth;
    nn_layer layers[MOST_HIDDEN + 1];
    double dropout;
    sparse input; /* in training: a row for each user, or for each item */
} tower;

typedef struct {
    const training *data;
    const settings *with;
    nn_network *network;
    tower user;
    tower item;
    double top_rating; /* 0 unless ratings are read */
} towers;

static tower declare(nn_network *network, const char *side, int32_t inputs, const settings *with) {
    tower self = {.depth = with->hidden.count + 1, .dropout = with->dropout};
    for (int at = 0; at < self.depth; at++) {
        int32_t outputs = (int32_t)(at + 1 < self.depth ? with->hidden.values[at] : with->factors);
        const char *name = text_format(network->memory, "%s/%d", side, at);
        self.layers[at] = nn_layer_new(network, name, inputs, outputs);
        inputs = outputs;
    }
    self.layers[0].weights->by_rows = true;
    return self;
}

/* From the sums of the first layer to vectors of length 1, or of zeros. */
static nn_value *climb(const tower *self, nn_value *sums) {
    nn_value *level = nn_activate(sums, ACTIVATION_RELU);
    for (int at = 1; at < self->depth; at++)
        level = nn_dense(level, self->layers[at], ACTIVATION_RELU);
    return nn_normalize(level);
}

static nn_value *first_sums(nn_tape *tape, const tower *self, const sparse *input,
                            const int32_t *rows, int32_t count) {
    return nn_sparse_dense(tape, input, rows, NULL, count, self->layers[0], ACTIVATION_NONE);
}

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

static void read_pairs(void *context, arena *memory, const histories *taken) {
    towers *self = context;
    self->user.input = interactions(memory, taken, self->top_rating);
    self->item.input = sparse_transpose(memory, &self->user.input);
}

/* Which entries of the input a step reads, and what it multiplies them by. */
typedef struct {
    uint64_t seed;
    uint64_t dropped; /* out of 2^32 */
    float scale;
} thinning;

static bool survives(thinning mask, int32_t row, int32_t index) {
    return random_mix(mask.seed + ((uint64_t)row << 32) + index) >> 32 >= mask.dropped;
}

static sparse *sparse_on(nn_tape *tape, int32_t rows, int32_t columns, int64_t entries) {
    sparse *self = NN_NEW(tape, sparse, 1);
    *self = (sparse){rows, columns, NN_NEW(tape, int64_t, rows + 1), NN_NEW(tape, int32_t, entries),
                     NN_NEW(tape, float, entries)};
    self->starts[0] = 0;
    return self;
}

static sparse *thinned(nn_tape *tape, const sparse *input, const int32_t *rows, int32_t count,
                       thinning mask) {
    int64_t entries = 0;
    for (int32_t row = 0; row < count; row++)
        entries += sparse_length(input, rows[row]);
    sparse *left = sparse_on(tape, count, input->columns, entries);
    int64_t kept = 0;
    for (int32_t row = 0; row < count; row++) {
        FOR_ENTRIES (at, input, rows[row]) {
            int32_t index = input->indices[at];
            left->indices[kept] = index;
            left->values[kept] = mask.scale * sparse_value(input, at);
            kept += survives(mask, rows[row], index);
        }
        left->starts[row + 1] = kept;
    }
    return left;
}

/* [count, first width]. A long row is costly and comes often, so each is added up once. */
static nn_value *shared_sums(nn_tape *tape, const tower *self, const int32_t *rows, int32_t count,
                             thinning mask) {
    int64_t size = 2 * (int64_t)count;
    int32_t *slots = memset(NN_NEW(tape, int32_t, size), 0xff, size * sizeof(int32_t));
    int32_t *distinct = NN_NEW(tape, int32_t, count);
    int32_t *places = NN_NEW(tape, int32_t, count);
    int32_t found = 0;
    for (int32_t at = 0; at < count; at++) {
        int64_t slot = (int64_t)((random_mix(rows[at]) >> 32) * size >> 32);
        while (slots[slot] >= 0 && distinct[slots[slot]] != rows[at])
            slot = slot + 1 < size ? slot + 1 : 0;
        if (slots[slot] < 0) {
            slots[slot] = found;
            distinct[found++] = rows[at];
        }
        places[at] = slots[slot];
    }
    const sparse *input = &self->input;
    if (mask.dropped) {
        input = thinned(tape, input, distinct, found, mask);
        distinct = NULL;
    }
    return nn_gather(first_sums(tape, self, input, distinct, found), places, count);
}

/* The vectors of `count` rows, the first `liked` of them without their entry for a partner.
 * A tower that saw the pair in question would learn to look it up, which predicts nothing. */
static nn_value *blind_vectors(nn_tape *tape, const tower *self, const int32_t *rows, int32_t count,
                               const int32_t *partners, float *values, int32_t liked) {
    thinning mask = {nn_draw(tape), (uint64_t)(self->dropout * 0x1p32), (float)(1 / (1 - self->dropout))};
    sparse *pairs = sparse_on(tape, count, self->input.columns, liked);
    for (int32_t row = 0, kept = 0; row < count; row++) {
        if (row < liked && survives(mask, rows[row], partners[row])) {
            pairs->indices[kept] = partners[row];
            pairs->values[kept++] = mask.scale * values[row];
        }
        pairs->starts[row + 1] = kept;
    }
    nn_layer unbiased = {self->layers[0].weights};
    nn_value *own = nn_sparse_dense(tape, pairs, NULL, NULL, count, unbiased, ACTIVATION_NONE);
    return climb(self, nn_add_scaled(shared_sums(tape, self, rows, count, mask), own, -1));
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

    nn_value *users =
        blind_vectors(tape, &self->user, batch->users, liked, batch->items, values, liked);
    nn_value *items =
        blind_vectors(tape, &self->item, batch->items, size, batch->users, values, liked);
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
        const nn_value *found = climb(side, first_sums(tape, side, &rows, NULL, count));
        for (int32_t at = 0; at < count; at++)
            memcpy(matrix_row(vectors, first + at), found->values + (int64_t)at * found->width,
                   found->width * sizeof(float));
    }
}

static void store(void *context, parts *weights) {
    const towers *self = context;
    embeddings fitted = factors_add(weights, self->data, self->with->factors, 0);
    store_vectors(self->network, &self->user, &fitted.users);
    store_vectors(self->network, &self->item, &fitted.items);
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

static status fit(const training *data, const void *given, parts *weights) {
    const settings *with = given;
    TRY(hidden_check(&with->hidden));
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
    const nn_value *found = climb(&self->user, first_sums(tape, &self->user, &row, NULL, 1));
    memcpy(vector, found->values, fitted->factors * sizeof(float));
}

static status load(model *self, const parts *weights) {
    towers *loaded = NEW(self->memory, towers, 1);
    embeddings fitted;
    TRY(factors_load(self, weights, 0, fold, loaded, &fitted));
    TRY(factors_get_setting(weights, "top_rating", 0, FLT_MAX, &loaded->top_rating));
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
               "both towers. A new user's vector comes from their history, without training. "
               "See docs/neural.md.",
    .options = options,
    .bytes = bytes,
    .fit = fit,
    .load = load,
    SCORED_BY_FACTORS,
};
