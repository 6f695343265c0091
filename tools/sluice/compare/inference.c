/* Bootstrap intervals, and each run's paired test against the first. */
#include "filters/math/statistics.h"
#include "tools/sluice/compare/compare.h"
#include "tools/sluice/judge.h"

#include <math.h>

enum { FEW_USERS = 30 };

typedef struct {
    const comparison *of;
    user_metrics *users;  /* [runs] */
    const char **metrics; /* those that every run has for each user */
    int metric_count;
    const double **parts; /* [metric_count, runs][users] */
} sample;

static bool same_users(dictionary *first, const dictionary *other) {
    for (int32_t code = 0; code < other->count; code++)
        if (dictionary_find(first, dictionary_word(other, code)) == NO_CODE)
            return false;
    return first->count == other->count;
}

static status gather(arena *memory, text_list metrics, sample *self) {
    const comparison *of = self->of;
    self->users = NEW(memory, user_metrics, of->count);
    for (int run = 0; run < of->count; run++) {
        TRY(users_read(memory, &of->entrants[run], metrics, &self->users[run]));
        if (!same_users(self->users[0].ids, self->users[run].ids))
            return refuse("'%s' and '%s' are not comparable, as they differ in their test data: "
                          "they judge different users",
                          of->entrants[0].name, of->entrants[run].name);
    }
    self->metrics = NEW(memory, const char *, metrics.count);
    self->parts = NEW(memory, const double *, metrics.count * of->count);
    for (int at = 0; at < metrics.count; at++) {
        bool complete = true;
        for (int run = 0; run < of->count; run++) {
            self->parts[self->metric_count * of->count + run] = self->users[run].parts[at];
            complete &= self->users[run].parts[at] != NULL;
        }
        if (complete)
            self->metrics[self->metric_count++] = metrics.values[at];
    }
    return OK;
}

static void set_interval(json_t *cell, const char *key, const double *resampled) {
    interval found = percentile_interval(resampled, RESAMPLES, CONFIDENCE);
    json_object_set_new(cell, key, json_pack("[ff]", found.low, found.high));
}

static void add_intervals(const sample *self) {
    SCRATCH(scratch);
    int runs = self->of->count;
    int series_count = self->metric_count * runs;
    double(*means)[RESAMPLES] = arena_alloc(scratch, (size_t)series_count, sizeof *means);
    double *differences = NEW(scratch, double, RESAMPLES);
    bootstrap_means(self->parts, series_count, self->users[0].weights, self->users[0].ids->count,
                    BOOTSTRAP_SEED, RESAMPLES, *means);
    for (int at = 0; at < series_count; at++) {
        const char *metric = self->metrics[at / runs];
        int run = at % runs;
        for (int i = 0; i < RESAMPLES; i++) {
            means[at][i] = metric_is_root(metric) ? sqrt(means[at][i]) : means[at][i];
            differences[i] = means[at][i] - means[at - run][i];
        }
        json_t *cell = comparison_cell(self->of, run, metric);
        set_interval(cell, "interval", means[at]);
        if (run > 0)
            set_interval(cell, "difference_interval", differences);
    }
}

static const char *verdict(const char *metric, json_t *cell, double adjusted) {
    bool higher = json_number_value(json_object_get(cell, "difference")) > 0;
    if (adjusted >= 1 - CONFIDENCE)
        return "unclear";
    return higher != metric_is_error(metric) ? "better" : "worse";
}

/* The family for Holm's correction is every test in the table. */
static void add_tests(const sample *self) {
    SCRATCH(scratch);
    int others = self->of->count - 1;
    int count = self->metric_count * others;
    double *p_values = NEW(scratch, double, count);
    for (int at = 0; at < count; at++) {
        const double **by_run = self->parts + at / others * self->of->count;
        p_values[at] = paired_t_test(by_run[0], by_run[1 + at % others], self->users[0].weights,
                                     self->users[0].ids->count);
    }
    double *adjusted = arena_copy(scratch, p_values, (size_t)count * sizeof *p_values);
    holm_adjust(adjusted, count);
    for (int at = 0; at < count; at++) {
        const char *metric = self->metrics[at / others];
        json_t *cell = comparison_cell(self->of, 1 + at % others, metric);
        json_object_update_new(cell,
                               json_pack("{sfsfss}", "p", p_values[at], "p_adjusted", adjusted[at],
                                         "verdict", verdict(metric, cell, adjusted[at])));
    }
}

status inference_add(const comparison *self, text_list metrics) {
    SCRATCH(scratch);
    sample taken = {.of = self};
    TRY(gather(scratch, metrics, &taken));
    int users = taken.users[0].ids->count;
    if (users < FEW_USERS)
        fprintf(stderr, "note: with fewer than %d users, intervals and tests are rough\n",
                FEW_USERS);
    json_object_update_new(self->result, json_pack("{si sf si ss ss}", "users", users, "confidence",
                                                   CONFIDENCE, "resamples", RESAMPLES, "test",
                                                   "paired t-test", "correction", "Holm"));
    add_intervals(&taken);
    add_tests(&taken);
    return OK;
}

status inference_differs(const comparison *self, const char *metric, bool *differs) {
    SCRATCH(scratch);
    sample taken = {.of = self};
    TRY(gather(scratch, (text_list){1, &metric}, &taken));
    *differs = taken.metric_count > 0 &&
               paired_t_test(taken.parts[0], taken.parts[1], taken.users[0].weights,
                             taken.users[0].ids->count) < 1 - CONFIDENCE;
    return OK;
}
