/* graph_filter: smooth a history over the graph of items, after GF-CF (Shen et al. 2021). The
 * sharpening follows BSPM (Choi et al. 2023). spectral.h has the formula.
 *
 * It keeps the filter's shape and vectors, and passes each history through the log itself. Where
 * many users share few items, it does that once for each item instead, and keeps the results. */

#include "filters/math/components.h"
#include "filters/math/solvers/singular.h"
#include "filters/models/factors.h"
#include "filters/models/item_weights.h"
#include "filters/models/neighbors/spectral.h"
#include "filters/models/saved.h"
#include "pipes/report.h"

#include <math.h>
#include <omp.h>
#include <sys/param.h>

enum {
    PAIRS_PER_FACTOR = 1500,
    MOST_UNASKED = 512, /* factors */
    LARGEST_SETTING = 1000
};

typedef struct {
    int64_t factors;
    double low_pass;
    double sharpening;
    double user_discount;
    double item_discount;
} settings;

static const option options[] = {
    OPTION_INT(settings, factors, UNSET, .max = 4096,
               .help = "eigenvectors in the low-pass part; unset means one for every 1,500 liked "
                       "pairs, at most 512, and at most one for every 8 users or items"),
    OPTION_REAL(settings, low_pass, 0.2, .max = LARGEST_SETTING,
                .help = "weight of the low-pass part, which finds broad tastes"),
    OPTION_REAL(settings, sharpening, 0, .max = 1,
                .help = "how much of a second step through the graph is taken off the first; "
                        "any makes scoring about twice as slow"),
    OPTION_REAL(settings, user_discount, 0.75, .max = 2,
                .help = "how much less a user with a long history says about each pair of items"),
    OPTION_REAL(settings, item_discount, 0.35, .max = 2,
                .help = "how much popular neighbours are held back; raise it for rarer items"),
    {0},
};

static int32_t factors_for(const sparse *liked, const settings *with) {
    int64_t side = MIN(liked->rows, liked->columns);
    if (with->low_pass == 0)
        return 0;
    if (with->factors >= 0)
        return (int32_t)MIN(with->factors, side);
    return (int32_t)MIN(MOST_UNASKED, MIN(sparse_entries(liked) / PAIRS_PER_FACTOR, side / 8));
}

static bool tabulates(const sparse *liked) {
    return spectral_suits_table(liked->rows, liked->columns, (double)sparse_entries(liked));
}

static double bytes(const training *data, const void *own) {
    const sparse *liked = &data->taken.liked;
    int32_t factors = factors_for(liked, own);
    double graph = (double)sparse_entries(liked) * (sizeof(int32_t) + 5 * sizeof(float));
    double kept = (double)liked->columns * (tabulates(liked) ? liked->columns : factors);
    /* The stage that predicts takes its copy while this one still holds the first. */
    return 2 * (graph + sizeof(float) * kept) + singular_vectors_bytes(liked, factors) +
           omp_get_max_threads() * spectral_scoring_bytes(liked);
}

/* [items]: whether each lies in the largest connected part of the graph, or in one that is large
 * enough to deserve a factor. Every island has a leading eigenvector of its own, so that a few
 * hundred lone pairs would take them all. */
static bool *mainland_of(arena *memory, const sparse *liked, int32_t factors) {
    const int64_t *sizes = component_sizes(memory, liked);
    int64_t largest = 0;
    for (int32_t item = 0; item < liked->columns; item++)
        largest = MAX(largest, sizes[item]);
    bool *marks = NEW(memory, bool, liked->columns);
    for (int32_t item = 0; item < liked->columns; item++)
        marks[item] = sizes[item] * factors >= largest;
    return marks;
}

/* vectors: D^1/2 V */
static status find_vectors(const training *data, const spectral_filter *local, int32_t factors,
                           matrix *vectors) {
    SCRATCH(scratch);
    const bool *mainland = mainland_of(scratch, &data->taken.liked, factors);
    TRY(singular_vectors(data->memory, &local->normalized, &local->fans, mainland, factors,
                         data->seed, vectors));
    for (int32_t item = 0; item < vectors->rows; item++) {
        float scale = sqrtf(local->degrees[item]);
        for (int32_t at = 0; at < vectors->width; at++)
            matrix_row(vectors, item)[at] *= scale;
    }
    return OK;
}

static status fit(const training *data, const void *own, parts *weights) {
    SCRATCH(scratch);
    const settings *with = own;
    const sparse *liked = &data->taken.liked;
    spectral_filter *made = spectral_new(scratch, liked,
                                         (spectral_form){with->user_discount, with->item_discount,
                                                         with->sharpening, with->low_pass});
    int32_t factors = factors_for(liked, with);
    matrix vectors = {0};
    if (factors > 0)
        TRY(find_vectors(data, made, factors, &vectors));
    report_fact("factors", "%d", vectors.width);
    if (vectors.width != with->factors && with->low_pass > 0)
        report_note("the low-pass part has %d %s", vectors.width,
                    vectors.width == 1 ? "factor" : "factors");

    if (tabulates(liked)) {
        if (factors > 0)
            spectral_add_vectors(scratch, made, &vectors);
        spectral_tabulate(made, item_weights_add_reached(weights, liked->columns));
        arena_free(vectors.values);
        return OK;
    }
    parts_put_number(weights, "user_discount", with->user_discount);
    parts_put_number(weights, "item_discount", with->item_discount);
    parts_put_number(weights, "sharpening", with->sharpening);
    parts_put_number(weights, "low_pass", with->low_pass);
    if (factors > 0)
        parts_put(weights, "vectors", ELEMENT_F32, SHAPE(vectors.rows, vectors.width),
                  vectors.values);
    return OK;
}

static status load(model *self, const parts *weights) {
    if (parts_has(weights, "dense"))
        return item_weights_load(self, weights);
    spectral_form form;
    TRY(saved_number(weights, "user_discount", 0, 2, &form.user_discount));
    TRY(saved_number(weights, "item_discount", 0, 2, &form.item_discount));
    TRY(saved_number(weights, "sharpening", 0, 1, &form.sharpening));
    TRY(saved_number(weights, "low_pass", 0, LARGEST_SETTING, &form.low_pass));
    spectral_filter *loaded = spectral_new(self->memory, &self->taken.liked, form);
    self->state = loaded;
    if (!parts_has(weights, "vectors"))
        return OK;
    matrix vectors;
    TRY(factors_get_vectors(weights, "vectors", self->items->count, ANY_LENGTH, &vectors));
    spectral_add_vectors(self->memory, loaded, &vectors);
    return OK;
}

const model_kind graph_filter_model = {
    .name = "graph_filter",
    .summary = "Smooth each history over the graph of items, with no training",
    .details = "A history spreads to the items that share users with it, and is also projected on "
               "the graph's smoothest patterns. It is often the most accurate on a large, sparse "
               "log. Each list takes one pass over the log, unless many users share few items. "
               "With user_discount 1, item_discount 0.5, low_pass 0.3 and 256 factors it is GF-CF.",
    .options = options,
    .needs_overlap = true,
    .bytes = bytes,
    .fit = fit,
    .load = load,
    SCORED_IN_FULL,
};
