/* cross_ridge: popularity in the target, moved along a few axes of taste, on which a ridge
 * regression places a user from their history in the source.
 *
 * With n_u the items that a user liked, f_i an item's fans, p_i its share of all likes and
 * s_i = sqrt(f_i + twice the mean of f), the axes V [items, factors] are the leading singular
 * vectors of the likes over  sqrt(n_u + 5) s_i.  An item reads as  r_i = V_i / s_i,  less the mean
 * of that over all likes, and a user's place is the mean reading of their items. Then
 *
 *     score(u, i) = p_i + s_i V_i . z_u,    z_u = (n_u place_u + 50 x_u W) / (n_u + 50)
 *
 * where x_u is the source history, and W is fitted to the places of the users who are in both.
 * Its penalty is lighter along the leading singular vectors of x, which all the source's users
 * help to find, and heavier for the weaker axes of V. */

#include "filters/math/codes.h"
#include "filters/math/gather.h"
#include "filters/math/solvers/regression.h"
#include "filters/math/solvers/singular.h"
#include "filters/math/vector.h"
#include "filters/models/factors.h"

#include <math.h>
#include <sys/param.h>

/* These were chosen on validation users of the Douban books and music. */
enum {
    TRUSTED_FROM = 50, /* with this many likes, a user's own place counts for half */
    TARGET_PADDING = 5,
    SOURCE_PADDING = 3, /* likes added to a history's length, so that a short one says less */
};
static const float RELIEF = 0.7F; /* of the penalty, along the source's own leading axes */

typedef struct {
    int64_t factors;
    double l2;
} settings;

static const option options[] = {
    OPTION_INT(settings, factors, 48, .min = 1, .max = MOST_FACTORS,
               .help = "axes of taste in each catalogue"),
    OPTION_REAL(settings, l2, 2, .min = 1e-3, .max = 1e9,
                .help = "ridge penalty on the strongest axis; more of it leans towards popularity"),
    {0},
};

typedef struct {
    matrix readings;      /* [items, factors] */
    matrix carried;       /* [the source's items, factors]: W, with each item's weight in x */
    const int32_t *twins; /* [the source's items]: the same item in the target; or NULL */
} bridge;

static float padded_root(int32_t length, int padding) {
    return 1 / sqrtf((float)(length + padding));
}

static void add_row(const matrix *rows, int32_t row, float weight, float *sums) {
    for (int32_t at = 0; at < rows->width; at++)
        sums[at] += weight * matrix_row(rows, row)[at];
}

/* A shared item that was liked in the source reads as if it were liked in the target. Without
 * anything to go on, the vector stays zero, and popularity answers as a fallback. */
static void fold(const void *context, const embeddings *fitted, const queries *asked, int32_t query,
                 float *vector) {
    const bridge *self = context;
    const sparse *own = &asked->taken.liked;
    int32_t count = sparse_length(own, query);
    FOR_ENTRIES (at, own, query)
        add_row(&self->readings, own->indices[at], 1, vector);
    if (asked->source) {
        const sparse *other = &asked->source->liked;
        float weight = TRUSTED_FROM * padded_root(sparse_length(other, query), SOURCE_PADDING);
        FOR_ENTRIES (at, other, query) {
            add_row(&self->carried, other->indices[at], weight, vector);
            int32_t twin = self->twins ? self->twins[other->indices[at]] : NO_CODE;
            if (twin != NO_CODE && sparse_find(own, query, twin) < 0) {
                add_row(&self->readings, twin, 1, vector);
                count++;
            }
        }
    }
    for (int32_t at = 0; at < fitted->factors; at++)
        vector[at] /= (float)(count + TRUSTED_FROM);
    vector[fitted->factors] = count > 0 || vector_norm(vector, fitted->factors) > 0 ? 1 : 0;
}

static const int32_t *find_twins(arena *memory, const source_domain *source, dictionary *items) {
    return source->shared_items ? codes_in(memory, source->items, items) : NULL;
}

/* The target alone. */
typedef struct {
    sparse liked;     /* without values */
    float *shares;    /* [items]: p */
    float *scales;    /* [items]: 1 / s */
    float *shortness; /* [users]: 1 / sqrt(n + TARGET_PADDING) */
} likes;

static likes weigh_likes(arena *memory, const sparse *liked) {
    likes self = {*liked, NEW(memory, float, liked->columns), NEW(memory, float, liked->columns),
                  NEW(memory, float, liked->rows)};
    self.liked.values = NULL;
    const int32_t *fans = sparse_column_lengths(memory, liked);
    double total = (double)sparse_entries(liked);
    for (int32_t item = 0; item < liked->columns; item++) {
        self.shares[item] = (float)(fans[item] / total);
        self.scales[item] = (float)(1 / sqrt(fans[item] + 2 * total / liked->columns));
    }
    for (int32_t user = 0; user < liked->rows; user++)
        self.shortness[user] = padded_root(sparse_length(liked, user), TARGET_PADDING);
    return self;
}

/* readings: as `axes`, and zeros */
static void read_items(const likes *self, const matrix *axes, matrix *readings) {
    SCRATCH(scratch);
    matrix mean = matrix_new(scratch, 1, axes->width);
    for (int32_t item = 0; item < axes->rows; item++)
        add_row(axes, item, self->shares[item] * self->scales[item], mean.values);
    for (int32_t item = 0; item < axes->rows; item++) {
        add_row(axes, item, self->scales[item], matrix_row(readings, item));
        add_row(&mean, 0, -1, matrix_row(readings, item));
    }
}

/* The leading right singular vectors. Its columns that have no entries are left out. */
static status leading_axes(arena *memory, const sparse *scaled, int32_t most, uint64_t seed,
                           matrix *axes) {
    SCRATCH(scratch);
    sparse transposed = sparse_transpose(scratch, scaled);
    bool *taken = NEW(scratch, bool, scaled->columns);
    for (int32_t item = 0; item < scaled->columns; item++)
        taken[item] = sparse_length(&transposed, item) > 0;
    return singular_vectors(memory, scaled, &transposed, taken, most, seed, axes);
}

/* Gives axes along which users differ independently. spread: [the axes], by how much */
static status find_axes(arena *memory, const likes *self, int32_t most, uint64_t seed, matrix *axes,
                        float *spread) {
    SCRATCH(scratch);
    sparse scaled = sparse_scaled(scratch, &self->liked, self->shortness, self->scales);
    TRY(leading_axes(memory, &scaled, most, seed, axes));

    matrix readings = matrix_new(scratch, axes->rows, axes->width);
    matrix sums = matrix_new(scratch, scaled.rows, axes->width);
    read_items(self, axes, &readings);
    for (int32_t user = 0; user < scaled.rows; user++)
        FOR_ENTRIES (at, &scaled, user)
            scaled.values[at] = self->shortness[user];
    sparse_times_dense(&scaled, &readings, &sums);
    return matrix_diagonalize(&sums, axes, axes->width, spread);
}

/* The weaker an axis, the less of it can be told from noise. */
static float *axis_penalties(arena *memory, const float *spread, int32_t axes, double l2) {
    float strongest = 0;
    for (int32_t at = 0; at < axes; at++)
        strongest = MAX(strongest, spread[at]);
    float *penalties = NEW(memory, float, axes);
    for (int32_t at = 0; at < axes; at++)
        penalties[at] =
            (float)(l2 * (spread[at] > 1e-3 * strongest ? pow(strongest / spread[at], 2) : 1e6));
    return penalties;
}

/* [the source's items]: fans^-1/4, scaled to a mean square of 1 over all likes */
static float *source_weights(arena *memory, const sparse *liked) {
    const int32_t *fans = sparse_column_lengths(memory, liked);
    double mean_square = 0;
    for (int32_t item = 0; item < liked->columns; item++)
        mean_square += sqrt(fans[item]) / (double)sparse_entries(liked);
    float *weights = NEW(memory, float, liked->columns);
    for (int32_t item = 0; item < liked->columns; item++)
        weights[item] = fans[item] ? (float)(1 / sqrt(sqrt(fans[item]) * mean_square)) : 0;
    return weights;
}

/* [users]: the root of each one's weight in the regression, whose mean is 1 over those in both. */
static float *trust_of(arena *memory, const sparse *own, const sparse *other) {
    float *trust = NEW(memory, float, own->rows);
    double total = 0;
    int32_t shared = 0;
    for (int32_t user = 0; user < own->rows; user++) {
        int32_t length = sparse_length(other, user) > 0 ? sparse_length(own, user) : 0;
        total += trust[user] = (float)length / (float)(length + TRUSTED_FROM);
        shared += length > 0;
    }
    for (int32_t user = 0; shared > 0 && user < own->rows; user++)
        trust[user] = (float)sqrt(trust[user] / total * shared);
    return trust;
}

/* [the source's users, its items]: x. weights: [its items] */
static sparse source_features(arena *memory, sparse liked, const float *weights) {
    float *shortness = NEW(memory, float, liked.rows);
    for (int32_t user = 0; user < liked.rows; user++)
        shortness[user] = padded_root(sparse_length(&liked, user), SOURCE_PADDING);
    liked.values = NULL;
    return sparse_scaled(memory, &liked, shortness, weights);
}

static status fit_carried(const training *data, const likes *target, int32_t most_axes,
                          const float *penalties, bridge *self) {
    SCRATCH(scratch);
    const source_domain *source = data->source;
    const sparse *own = &target->liked;
    const float *weights = source_weights(scratch, &source->taken.liked);
    sparse everyone = source_features(scratch, source->taken.liked, weights);
    matrix axes;
    TRY(leading_axes(scratch, &everyone, most_axes, data->seed, &axes));

    sparse features = sparse_take(scratch, &everyone, source->user_of, own->rows);
    const float *trust = trust_of(scratch, own, &features);
    matrix places = matrix_new(scratch, own->rows, self->readings.width);
    sparse_times_dense(own, &self->readings, &places);
    for (int32_t user = 0; user < own->rows; user++) {
        for (int32_t at = 0; at < places.width; at++)
            matrix_row(&places, user)[at] *= trust[user] / (float)MAX(1, sparse_length(own, user));
        FOR_ENTRIES (at, &features, user)
            features.values[at] *= trust[user];
    }
    regression_solve(&(regression){&features, &places, penalties, &axes, RELIEF}, &self->carried);
    for (int32_t item = 0; item < features.columns; item++)
        for (int32_t at = 0; at < places.width; at++)
            matrix_row(&self->carried, item)[at] *= weights[item];
    return OK;
}

static status fit(const training *data, const void *own, parts *weights) {
    SCRATCH(scratch);
    const settings *with = own;
    const source_domain *source = data->source;
    likes target = weigh_likes(scratch, &data->taken.liked);
    matrix axes;
    float *spread = NEW(scratch, float, with->factors);
    TRY(find_axes(scratch, &target, (int32_t)with->factors, data->seed, &axes, spread));

    bridge self = {factors_add_vectors(weights, "readings", axes.rows, axes.width),
                   factors_add_vectors(weights, "carried", source->items->count, axes.width),
                   find_twins(scratch, source, data->items)};
    read_items(&target, &axes, &self.readings);
    sparse other = sparse_take(scratch, &source->taken.liked, source->user_of, data->users->count);
    const float *penalties = axis_penalties(scratch, spread, axes.width, with->l2);
    TRY(fit_carried(data, &target, (int32_t)with->factors, penalties, &self));

    embeddings fitted = factors_add(weights, data, axes.width, 1);
    for (int32_t item = 0; item < axes.rows; item++) {
        add_row(&axes, item, 1 / target.scales[item], matrix_row(&fitted.items, item));
        matrix_row(&fitted.items, item)[axes.width] = target.shares[item];
    }
    queries everyone = {.taken = data->taken, .source = &(histories){other, other}};
#pragma omp parallel for
    for (int32_t user = 0; user < fitted.users.rows; user++)
        fold(&self, &fitted, &everyone, user, matrix_row(&fitted.users, user));
    return factors_check(&fitted);
}

static double bytes(const training *data, const void *own) {
    int32_t factors = (int32_t)((const settings *)own)->factors;
    const sparse *other = &data->source->taken.liked;
    return 3 * factors_bytes(data, factors, 1) +
           singular_vectors_bytes(&data->taken.liked, factors) +
           singular_vectors_bytes(other, factors) +
           sizeof(float) * (4.0 * other->columns * factors + 4.0 * (double)sparse_entries(other));
}

static status load(model *self, const parts *weights) {
    bridge *loaded = NEW(self->memory, bridge, 1);
    embeddings fitted;
    TRY(factors_load(self, weights, 1, fold, loaded, &fitted));
    loaded->twins = find_twins(self->memory, self->source, self->items);
    TRY(factors_get_vectors(weights, "readings", self->items->count, fitted.factors,
                            &loaded->readings));
    return factors_get_vectors(weights, "carried", self->source->items->count, fitted.factors,
                               &loaded->carried);
}

const model_kind cross_ridge_model = {
    .name = "cross_ridge",
    .summary = "Rank a catalogue for people who are known in another",
    .details =
        "It finds the main axes of taste in `rows`, and learns by ridge regression, from the "
        "users who are in both catalogues, where a history in `source` puts someone on them. "
        "A score is the item's share of all likes, moved along those axes, so a list departs "
        "from popularity only as far as the evidence goes. A user's own rows take over as "
        "they grow. It ranks, and predicts no ratings. See docs/cross-domain.md.",
    .options = options,
    .reads_source = true,
    .bytes = bytes,
    .fit = fit,
    .load = load,
    SCORED_BY_FACTORS,
};
