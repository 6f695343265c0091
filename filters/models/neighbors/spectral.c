#include "filters/models/neighbors/spectral.h"

#include "filters/math/gather.h"
#include "filters/math/products.h"
#include "filters/math/vector.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* Histories that pass through the graph together, a column each. A lone one has a single column,
 * and visits only the users whom it reaches; its sums run in the same order. */
enum { ABREAST = RAISED_QUERIES };

/* One thread's signals, for up to ABREAST histories. */
typedef struct {
    int32_t count;
    matrix on_users;              /* [users, ABREAST or 1] */
    matrix on_items;              /* [items, as many]: in the end, the local part */
    matrix spectra;               /* [as many, factors] */
    const float *smooth[ABREAST]; /* each history's row of `spectra`, or NULL if that is zeros */
} signals;

static float *row_sums(arena *memory, const sparse *strengths) {
    float *sums = NEW(memory, float, strengths->rows);
    for (int32_t row = 0; row < strengths->rows; row++)
        sums[row] = (float)sparse_row_sum(strengths, row);
    return sums;
}

/* [rows]: sum^-1/2 (sum / typical)^lean, or 0 for an empty row. */
static float *row_weights(arena *memory, const sparse *strengths, double lean) {
    float *weights = row_sums(memory, strengths);
    double logs = 0;
    for (int32_t row = 0; row < strengths->rows; row++)
        logs += weights[row] > 0 ? sparse_length(strengths, row) * log((double)weights[row]) : 0;
    double typical = exp(logs / (double)sparse_entries(strengths));
    for (int32_t row = 0; row < strengths->rows; row++)
        if (weights[row] > 0)
            weights[row] = (float)(pow(weights[row] / typical, lean) / sqrtf(weights[row]));
    return weights;
}

static signals signals_new(arena *memory, const spectral_filter *self, int32_t columns) {
    return (signals){.on_users = matrix_new(memory, self->normalized.rows, columns),
                     .on_items = matrix_new(memory, self->normalized.columns, columns),
                     .spectra = matrix_new(memory, columns, self->vectors.width)};
}

double spectral_scoring_bytes(const sparse *liked) {
    return sizeof(float) * ABREAST * ((double)liked->rows + liked->columns);
}

/* Takes the histories from row `first` on: x N' for each, and low_pass x D^-1/2 V. */
static void enter(const spectral_filter *self, const sparse *liked, int32_t first, signals *pass) {
    int32_t factors = self->vectors.width;
    pass->count = MIN(ABREAST, liked->rows - first);
    memset(pass->on_users.values, 0, sizeof(float) * pass->on_users.width * pass->on_users.rows);
    for (int32_t query = 0; query < pass->count; query++) {
        float *spectrum = memset(matrix_row(&pass->spectra, query), 0, factors * sizeof(float));
        FOR_ENTRIES (at, liked, first + query) {
            int32_t item = liked->indices[at];
            float strength = sparse_value(liked, at);
            FOR_ENTRIES (fan, &self->fans, item)
                matrix_row(&pass->on_users, self->fans.indices[fan])[query] +=
                    strength * self->fans.values[fan];
            if (!self->screen || self->degrees[item] == 0)
                continue;
            float weight = (float)self->form.low_pass * strength / self->degrees[item];
            for (int32_t factor = 0; factor < factors; factor++)
                spectrum[factor] += weight * matrix_row(&self->vectors, item)[factor];
        }
        pass->smooth[query] = vector_norm(spectrum, factors) > 0 ? spectrum : NULL;
    }
}

static void spread_alone(const spectral_filter *self, float *users, float *items) {
    if (self->form.sharpening > 0) {
        SCRATCH(scratch);
        float *back = NEW(scratch, float, self->normalized.rows);
        sparse_blend_rows(&self->normalized, users, items);
        for (int32_t item = 0; item < self->normalized.columns; item++)
            items[item] *= -(float)self->form.sharpening;
        sparse_blend_rows(&self->fans, items, back);
        for (int32_t user = 0; user < self->normalized.rows; user++)
            users[user] += back[user];
    }
    sparse_blend_rows(&self->offers, users, items);
}

/* Finds the local part. wanted: [items], or NULL for all */
static void spread(const spectral_filter *self, const bool *wanted, signals *pass) {
    matrix *users = &pass->on_users;
    matrix *items = &pass->on_items;
    if (users->width == 1) {
        spread_alone(self, users->values, items->values);
        return;
    }
    if (self->form.sharpening > 0) {
        gather_rows(&(gathering){&self->fans, users}, 0, items->rows, items->values);
        for (int64_t at = 0; at < (int64_t)items->rows * ABREAST; at++)
            items->values[at] *= -(float)self->form.sharpening;
        gather_rows(&(gathering){&self->normalized, items, .add = true}, 0, users->rows,
                    users->values);
    }
    const gathering last = {&self->outward, users};
    if (!wanted)
        gather_rows(&last, 0, items->rows, items->values);
    for (int32_t item = 0; wanted && item < items->rows; item++)
        if (wanted[item])
            gather_rows(&last, item, 1, matrix_row(items, item));
}

static float score_of(const spectral_filter *self, const signals *pass, int32_t query,
                      int32_t item) {
    return screen_raised_score(self->screen, pass->smooth[query], item,
                               matrix_row(&pass->on_items, item)[query]);
}

/* marks: [items], all false before and after */
static void score_candidates(const spectral_filter *self, int32_t first, const score_sink *sink,
                             bool *marks, signals *pass) {
    const sparse *wanted = sink->candidates;
    for (int64_t at = wanted->starts[first]; at < wanted->starts[first + pass->count]; at++)
        marks[wanted->indices[at]] = true;
    spread(self, marks, pass);
    for (int32_t query = 0; query < pass->count; query++) {
        FOR_ENTRIES (at, wanted, first + query) {
            float score = score_of(self, pass, query, wanted->indices[at]);
            sink->scores[at] = score != 0 ? score : NAN;
            marks[wanted->indices[at]] = false;
        }
    }
}

static void score_all(const void *state, const queries *asked, const score_sink *sink) {
    const spectral_filter *self = state;
    signals pass = signals_new(asked->memory, self, asked->count == 1 ? 1 : ABREAST);
    bool *marks = NEW(asked->memory, bool, pass.on_items.rows);
    for (int32_t first = 0; first < asked->count; first += ABREAST) {
        enter(self, &asked->taken.liked, first, &pass);
        if (!sink->lists) {
            score_candidates(self, first, sink, marks, &pass);
            continue;
        }
        spread(self, NULL, &pass);
        screen_rank_raised(self->screen, asked->memory, pass.smooth, pass.count, &pass.on_items,
                           sink->lists + first);
    }
}

/* Each liked item's term of the score, before any sharpening, which takes a pass for each. */
static void explain(const void *state, const inquiry *asked) {
    const spectral_filter *self = state;
    float *on_users = NEW(asked->memory, float, self->normalized.rows);
    for (int32_t place = 0; place < asked->count; place++) {
        int32_t item = asked->listed[place].item;
        sparse_add_row(&self->outward, item, sparse_length(&self->outward, item), 1, on_users);
        FOR_ENTRIES (at, &asked->liked, 0) {
            int32_t liked = asked->liked.indices[at];
            float weight = sparse_row_dot(&self->fans, liked, on_users);
            if (self->screen && self->degrees[liked] > 0)
                weight += (float)self->form.low_pass / self->degrees[liked] *
                          screen_score(self->screen, matrix_row(&self->vectors, liked), item);
            shortlist_offer(&asked->reasons[place], liked,
                            sparse_value(&asked->liked, at) * weight);
        }
        FOR_ENTRIES (fan, &self->outward, item)
            on_users[self->outward.indices[fan]] = 0;
    }
}

void spectral_tabulate(const spectral_filter *self, float *weights) {
    SCRATCH(scratch);
    int32_t items = self->normalized.columns;
    sparse singles = sparse_of_singles(scratch, NULL, items, items);
#pragma omp parallel
    {
        SCRATCH(own);
        signals pass = signals_new(own, self, ABREAST);
#pragma omp for schedule(dynamic)
        for (int32_t first = 0; first < items; first += ABREAST) {
            enter(self, &singles, first, &pass);
            spread(self, NULL, &pass);
            for (int32_t item = 0; item < items; item++)
                for (int32_t query = 0; query < pass.count; query++)
                    weights[(int64_t)(first + query) * items + item] =
                        score_of(self, &pass, query, item);
        }
    }
}

spectral_filter *spectral_new(arena *memory, const sparse *liked, spectral_form form) {
    SCRATCH(scratch);
    sparse fans = sparse_transpose(memory, liked);
    const float *of_user = row_weights(scratch, liked, (1 - form.user_discount) / 2);
    const float *of_item = row_weights(scratch, &fans, 0);
    const float *of_offer = row_weights(scratch, &fans, 0.5 - form.item_discount);
    spectral_filter *self = NEW(memory, spectral_filter, 1);
    *self = (spectral_filter){.scorer = {score_all, explain},
                              .form = form,
                              .degrees = row_sums(memory, &fans),
                              .normalized = sparse_scaled(memory, liked, of_user, of_item),
                              .fans = sparse_scaled(memory, &fans, of_item, of_user),
                              .outward = sparse_scaled(memory, &fans, of_offer, of_user),
                              .offers = sparse_scaled(memory, liked, of_user, of_offer)};
    arena_free(fans.values);
    return self;
}

void spectral_add_vectors(arena *memory, spectral_filter *self, const matrix *vectors) {
    self->vectors = *vectors;
    self->screen = screen_new(memory, vectors, INFINITY);
}
