/* Reads the metrics for each user that a run kept.
 *
 * A user is one unit however many rounds judge them. Each round weighs the same, as it does in the
 * run's own means, and divides its weight among its users. */
#include "filters/math/codes.h"
#include "filters/math/statistics.h"
#include "pipes/inlet.h"
#include "tools/sluice/compare/compare.h"

#include <math.h>

typedef struct {
    arena *memory;
    text_list metrics;
    user_metrics sums; /* in the order of the ids' codes */
} reader;

/* NULL unless the table has a column of numbers by this name. */
static const double *numbers_named(const table *rows, const char *name) {
    const column *found = table_find(rows, name);
    return found && found->type == COLUMN_NUMBER ? found->numbers : NULL;
}

static void make_room(const reader *self, double **values) {
    *values =
        arena_reserve(self->memory, *values, (size_t)self->sums.ids->count + 1, sizeof(double));
}

static status add_round(reader *self, arena *scratch, const table *rows) {
    const column *users = table_find(rows, "user");
    const double *weights = numbers_named(rows, "weight");
    codes_translate(users->codes, rows->rows, users->words, self->sums.ids, true);
    double *shares = NEW(scratch, double, rows->rows);
    double total = 0;
    for (int64_t row = 0; row < rows->rows; row++) {
        total += shares[row] = weights ? weights[row] : 1;
        if (users->codes[row] == NO_CODE || !(shares[row] > 0) || isinf(total))
            return refuse("a row has no user, or a weight that is not above 0");
    }
    make_room(self, &self->sums.weights);
    for (int64_t row = 0; row < rows->rows; row++)
        self->sums.weights[users->codes[row]] += shares[row] /= total;

    for (int at = 0; at < self->metrics.count; at++) {
        const double *values = numbers_named(rows, self->metrics.values[at]);
        bool squared = metric_is_root(self->metrics.values[at]);
        make_room(self, &self->sums.parts[at]);
        for (int64_t row = 0; row < rows->rows; row++) {
            double value = values ? values[row] : NAN;
            self->sums.parts[at][users->codes[row]] += shares[row] * value * (squared ? value : 1);
        }
    }
    return OK;
}

static status read_rounds(reader *self, const char *path) {
    SCRATCH(lasting);
    inlet *stream;
    TRY(inlet_open_file(lasting, "metrics", path, &stream));
    for (arena *scratch = arena_new(lasting);; arena_clear(scratch)) {
        const round_label *label;
        table *rows;
        TRY(inlets_next_round(scratch, &stream, 1, &label));
        if (!label)
            return self->sums.ids->count ? OK : refuse("it holds no users");
        TRY(inlet_read(stream, &rows));
        if (label->role == ROUND_SCORED)
            TRY(add_round(self, scratch, rows));
    }
}

static double *reordered(arena *memory, const double *values, const int32_t *order, int32_t count) {
    double *result = NEW(memory, double, count);
    for (int32_t at = 0; at < count; at++)
        result[at] = values[order[at]];
    return result;
}

/* The mean of the rounds' roots is not the root of their mean, so a root cannot be matched. */
static bool is_mean_over_users(const entrant *from, const char *metric, double mean) {
    double stated = entrant_value(from, metric);
    return isfinite(mean) &&
           (metric_is_root(metric) || fabs(mean - stated) <= 1e-6 * (1 + fabs(stated)));
}

status users_read(arena *memory, const entrant *from, text_list metrics, user_metrics *result) {
    SCRATCH(scratch);
    dictionary *ids = dictionary_new(memory, "user");
    reader self = {
        scratch, metrics, {ids, NEW(scratch, double, 1), NEW(scratch, double *, metrics.count)}};
    const char *path =
        text_format(scratch, "%s/%s", from->folder, run_user_metrics_file(scratch, from->judge));
    TRY_AT(read_rounds(&self, path), "%s: cannot read the metrics for each user", from->name);

    const int32_t *order = dictionary_order(scratch, ids);
    *result = (user_metrics){ids, reordered(memory, self.sums.weights, order, ids->count),
                             NEW(memory, double *, metrics.count)};
    for (int at = 0; at < metrics.count; at++) {
        double mean = weighted_mean(self.sums.parts[at], self.sums.weights, ids->count);
        if (is_mean_over_users(from, metrics.values[at], mean))
            result->parts[at] = reordered(memory, self.sums.parts[at], order, ids->count);
    }
    return OK;
}
