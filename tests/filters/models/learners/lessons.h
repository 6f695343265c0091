/* What the tests of learners share. */
#pragma once

#include "filters/models/learners/learner.h"
#include "tests/filters/math/levels.h"

#include <criterion/criterion.h>
#include <math.h>

enum { LESSON_INPUTS = 5, LESSON_GROUP = 20 };

/* Input 0 is normal, 1 is a small whole number, 2 is noise that is often missing, 3 is noise and 4
 * is constant. */
static inline double true_chance(const float *row) {
    return 1 / (1 + exp(2.5 - 2.0 * row[0] - 0.5 * row[1] - (isnan(row[2]) ? 1.5 : 0)));
}

/* The mean distance from the true chances: about 0.2 for a constant. */
static inline double error_of(const float *found, const examples *data) {
    double sum = 0;
    for (int32_t at = 0; at < data->count; at++)
        sum += fabs(found[at] - true_chance(data->values + at * data->inputs));
    return sum / data->count;
}

static inline examples lesson(arena *memory, int32_t count, uint64_t seed) {
    matrix values = normal_matrix(memory, count, LESSON_INPUTS, seed);
    uint8_t *labels = NEW(memory, uint8_t, count);
    int32_t *starts = NEW(memory, int32_t, count / LESSON_GROUP + 2);
    generator draws = random_stream(seed, 1);
    for (int32_t at = 0; at < count; at++) {
        float *row = matrix_row(&values, at);
        row[1] = roundf(row[1]);
        row[2] = random_uniform(&draws) < 0.3 ? NAN : row[2];
        row[4] = 7;
        labels[at] = random_uniform(&draws) < true_chance(row);
        starts[at / LESSON_GROUP + 1] = at + 1;
    }
    return (examples){count, LESSON_INPUTS, values.values, labels, (count - 1) / LESSON_GROUP + 1,
                      starts};
}

/* The defaults, changed by an object in JSON. */
static inline const learner_settings *settings_from(arena *memory, const char *changes) {
    typedef struct {
        learner_settings learning;
    } settings;
    static const option options[] = {LEARNER_OPTIONS(settings, learning), {0}};
    void *read;
    json_t *given = json_keep(memory, json_loads(changes, 0, NULL));
    cr_assert_not_null(given);
    cr_assert_eq(options_read(memory, options, given, &read, NULL), OK, "%s", error_message());
    return read;
}

static inline parts *weights_of(arena *memory, const char *kind, const examples *data,
                                const char *changes, uint64_t seed) {
    parts *weights = parts_new(memory);
    cr_assert_eq(
        learner_fit(learner_kind_named(kind), data, settings_from(memory, changes), seed, weights),
        OK, "%s: %s", kind, error_message());
    cr_assert_eq(parts_check_finite(weights), OK, "%s: %s", kind, error_message());
    return weights;
}

static inline learner *taught(arena *memory, const char *kind, const examples *data,
                              const char *changes, uint64_t seed) {
    learner *loaded;
    const parts *weights = weights_of(memory, kind, data, changes, seed);
    cr_assert_eq(learner_load(memory, weights, data->inputs, &loaded), OK, "%s", error_message());
    return loaded;
}

static inline float *predictions(arena *memory, const learner *self, const examples *data) {
    float *results = NEW(memory, float, data->count);
    learner_predict(self, memory, data->values, data->count, results);
    return results;
}
