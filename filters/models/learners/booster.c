#include "filters/models/learners/booster.h"

#include "filters/models/learners/xgboost.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <sys/param.h>

static void free_matrix(void *matrix) {
    xgboost.XGDMatrixFree(matrix);
}

static void free_booster(void *handle) {
    xgboost.XGBoosterFree(handle);
}

/* NumPy's array interface, for data: [columns, rows], to be read as [rows, columns]. */
static const char *describe(arena *memory, const void *data, char kind, int bytes, int64_t rows,
                            int32_t columns) {
    return text_format(memory,
                       "{\"data\": [%" PRIuPTR ", true], \"typestr\": \"<%c%d\", \"version\": 3, "
                       "\"shape\": [%" PRId64 ", %d], \"strides\": [%d, %" PRId64 "]}",
                       (uintptr_t)data, kind, bytes, rows, columns, bytes, rows * bytes);
}

/* An iterator with one batch. */
typedef struct {
    void *proxy;
    const char *array;
    bool given;
} feeder;

static void feed_again(void *iterator) {
    feeder *self = iterator;
    self->given = false;
}

static int feed(void *iterator) {
    feeder *self = iterator;
    if (self->given)
        return 0;
    self->given = true;
    return xgboost.XGProxyDMatrixSetDataDense(self->proxy, self->array) == 0;
}

/* XGBoost keeps a byte a value, and never holds the floats. `reference` may be NULL. */
static status new_matrix(arena *memory, const binned *coded, void *reference, void **matrix) {
    feeder from = {.array =
                       describe(memory, coded->codes, 'u', 1, coded->count, coded->bins.inputs)};
    TRY_XGBOOST(XGProxyDMatrixCreate(&from.proxy));
    arena_defer(memory, free_matrix, from.proxy);
    const char *config = text_format(memory, "{\"missing\": NaN, \"nthread\": %d, \"max_bin\": %d}",
                                     omp_get_max_threads(), MOST_BINS + 1);
    TRY_XGBOOST(XGQuantileDMatrixCreateFromCallback(&from, from.proxy, reference, feed_again, feed,
                                                    config, matrix));
    arena_defer(memory, free_matrix, *matrix);
    return OK;
}

/* A tiny matrix that holds every code. With it as the reference, XGBoost gives each code a bin, and
 * spends no time on the quantiles of the real one. */
static status new_reference(arena *memory, const bins *cuts, void **matrix) {
    binned every = {.bins = *cuts, .count = MOST_BINS + 1};
    every.codes = NEW(memory, uint8_t, (int64_t)cuts->inputs * every.count);
    for (int32_t input = 0; input < cuts->inputs; input++)
        for (int32_t code = 0; code <= bins_of_input(cuts, input); code++)
            every.codes[(int64_t)input * every.count + code] = (uint8_t)code;
    return new_matrix(memory, &every, NULL, matrix);
}

static status set_groups(const examples *data, void *matrix) {
    SCRATCH(scratch);
    int32_t *sizes = NEW(scratch, int32_t, data->groups);
    int32_t count = 0;
    for (int32_t group = 0; group < data->groups; group++) {
        sizes[count] = data->group_starts[group + 1] - data->group_starts[group];
        count += sizes[count] > 0;
    }
    if (count > 0)
        TRY_XGBOOST(XGDMatrixSetInfoFromInterface(matrix, "group",
                                                  describe(scratch, sizes, 'u', 4, count, 1)));
    return OK;
}

static status configure(booster *self, const examples *data, const learner_settings *with,
                        uint64_t seed) {
    SCRATCH(scratch);
    bool ranks = with->objective == OBJECTIVE_RANKING;
    float share = fminf((float)examples_positives(data) / (float)data->count, 1 - 1e-6F);
    self->start = ranks ? 0 : logf(share / (1 - share));
    TRY_XGBOOST(XGBoosterSetParam(self->handle, "verbosity", "0"));
    TRY_XGBOOST(XGBoosterSetParam(self->handle, "tree_method", "hist"));
    TRY_XGBOOST(
        XGBoosterSetParam(self->handle, "objective", ranks ? "rank:pairwise" : "binary:logistic"));
    const struct {
        const char *name;
        double value;
    } numbers[] = {
        {"base_score", ranks ? 0 : share},
        {"max_depth", (double)with->depth},
        {"max_bin", MOST_BINS + 1},
        {"learning_rate", with->learning_rate},
        {"subsample", with->row_share},
        {"colsample_bytree", with->input_share},
        {"min_child_weight", with->leaf_weight},
        {"lambda", with->l2},
        {"seed", (double)(seed % 1000000000)},
        {"nthread", omp_get_max_threads()},
    };
    for (int at = 0; at < COUNT_OF(numbers); at++)
        TRY_XGBOOST(XGBoosterSetParam(self->handle, numbers[at].name,
                                      text_format(scratch, "%.9g", numbers[at].value)));
    return OK;
}

status booster_fit(arena *memory, const examples *data, binned *coded, const learner_settings *with,
                   uint64_t seed, booster *fitted) {
    void *reference;
    TRY(new_reference(memory, &coded->bins, &reference));
    TRY(new_matrix(memory, coded, reference, &fitted->matrix));
    arena_free(coded->codes);
    coded->codes = NULL;
    TRY_XGBOOST(XGDMatrixSetInfoFromInterface(
        fitted->matrix, "label", describe(memory, data->labels, 'u', 1, data->count, 1)));
    if (with->objective == OBJECTIVE_RANKING)
        TRY(set_groups(data, fitted->matrix));
    TRY_XGBOOST(XGBoosterCreate(&fitted->matrix, 1, &fitted->handle));
    arena_defer(memory, free_booster, fitted->handle);
    TRY(configure(fitted, data, with, seed));
    for (int tree = 0; tree < with->trees; tree++)
        TRY_XGBOOST(XGBoosterUpdateOneIter(fitted->handle, tree, fitted->matrix));
    return OK;
}
