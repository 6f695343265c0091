#include "filters/models/learners/booster.h"

#include "filters/models/learners/xgboost.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>

static void free_matrix(void *matrix) {
    xgboost.XGDMatrixFree(matrix);
}

static void free_booster(void *handle) {
    xgboost.XGBoosterFree(handle);
}

/* In NumPy's array interface. */
static const char *describe(arena *memory, const binned *coded) {
    return text_format(memory,
                       "{\"data\": [%" PRIuPTR ", true], \"typestr\": \"|u1\", \"version\": 3, "
                       "\"shape\": [%d, %d], \"strides\": [1, %d]}",
                       (uintptr_t)coded->codes, coded->count, coded->bins.inputs, coded->count);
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
    feeder from = {.array = describe(memory, coded)};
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

static status configure(void *handle, const learner_settings *with, uint64_t seed) {
    SCRATCH(scratch);
    TRY_XGBOOST(XGBoosterSetParam(handle, "tree_method", "hist"));
    const struct {
        const char *name;
        double value;
    } numbers[] = {
        {"verbosity", 0},
        {"base_score", 0},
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
    /* Twelve decimals, since it rejects a number that is too small for a float. */
    for (int at = 0; at < COUNT_OF(numbers); at++)
        TRY_XGBOOST(XGBoosterSetParam(
            handle, numbers[at].name,
            text_format(scratch, "%.9g", round(numbers[at].value * 1e12) / 1e12)));
    return OK;
}

status booster_new(arena *memory, const binned *coded, const learner_settings *with, uint64_t seed,
                   booster *made) {
    void *reference;
    *made = (booster){.count = coded->count};
    TRY(xgboost_open());
    TRY(new_reference(memory, &coded->bins, &reference));
    TRY(new_matrix(memory, coded, reference, &made->matrix));
    TRY_XGBOOST(XGBoosterCreate(&made->matrix, 1, &made->handle));
    arena_defer(memory, free_booster, made->handle);
    return configure(made->handle, with, seed);
}

status booster_add_tree(booster *self, float *slopes, float *curvatures) {
    TRY_XGBOOST(XGBoosterBoostOneIter(self->handle, self->matrix, slopes, curvatures,
                                      (uint64_t)self->count));
    self->trees++;
    return OK;
}

status booster_sums(const booster *self, const float **sums) {
    static const char margins[] = "{\"type\": 1, \"training\": true, \"iteration_begin\": 0, "
                                  "\"iteration_end\": 0, \"strict_shape\": false}";
    const uint64_t *lengths;
    uint64_t axes;
    TRY_XGBOOST(
        XGBoosterPredictFromDMatrix(self->handle, self->matrix, margins, &lengths, &axes, sums));
    return OK;
}
