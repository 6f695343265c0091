/* What every kind of learner must do. */

#include "tests/filters/models/damage.h"
#include "tests/filters/models/learners/lessons.h"

#include <float.h>
#include <omp.h>

#define FOR_KINDS(kind) for (const char *const *(kind) = learner_names; *(kind); (kind)++)

static const char small[] = "{\"trees\": 40, \"depth\": 4}";

Test(learner, finds_the_true_chances_and_the_inputs_behind_them) {
    SCRATCH(memory);
    examples data = lesson(memory, 8000, 1);
    examples fresh = lesson(memory, 2000, 2);
    FOR_KINDS(kind) {
        const learner *fitted = taught(memory, *kind, &data, small, 1);
        double error = error_of(predictions(memory, fitted, &fresh), &fresh);
        cr_assert_lt(error, same(*kind, "network") ? 0.02 : 0.06, "%s: %g", *kind, error);
        const float *share = fitted->importance;
        cr_assert(share[0] > share[1] && share[1] > share[3] && share[2] > share[3], "%s", *kind);
        cr_assert_eq(share[4], 0);
        cr_assert_float_eq(share[0] + share[1] + share[2] + share[3], 1, 1e-6);
    }
}

Test(learner, a_seed_gives_the_same_bits_in_any_block) {
    SCRATCH(memory);
    omp_set_num_threads(2);
    examples data = lesson(memory, 700, 3);
    const char *sampling = "{\"trees\": 9, \"row_share\": 0.6, \"input_share\": 0.6}";
    size_t bytes = (size_t)data.count * sizeof(float);
    FOR_KINDS(kind) {
        const float *whole = predictions(memory, taught(memory, *kind, &data, sampling, 1), &data);
        const float *other = predictions(memory, taught(memory, *kind, &data, sampling, 2), &data);
        cr_assert_eq(memcmp(whole, other, bytes) == 0, same(*kind, "tree"), "%s", *kind);
        const learner *again = taught(memory, *kind, &data, sampling, 1);
        float *pieces = NEW(memory, float, data.count);
        for (int32_t first = 0, length = 0; first + length <= data.count; first += length++)
            learner_predict(again, memory, data.values + first * data.inputs, length,
                            pieces + first);
        cr_assert_arr_eq(pieces, whole, 666 * sizeof(float), "%s", *kind); /* 0 + 1 + ... + 36 */
    }
}

Test(learner, refuses_examples_without_both_labels) {
    SCRATCH(memory);
    const float values[] = {1, 2};
    const examples cases[] = {{0, 1, values, (uint8_t[]){0}},
                              {1, 1, values, (uint8_t[]){1}},
                              {2, 1, values, (uint8_t[]){0, 0}},
                              {2, 0, values, (uint8_t[]){0, 1}}};
    const char *reasons[] = {"no examples", "1 positive and 0 negative",
                             "0 positive and 2 negative", "no inputs"};
    FOR_KINDS(kind)
    for (int at = 0; at < COUNT_OF(cases); at++) {
        cr_assert_eq(learner_fit(learner_kind_named(*kind), &cases[at], settings_from(memory, "{}"),
                                 1, parts_new(memory)),
                     REFUSED);
        cr_assert(strstr(error_message(), reasons[at]), "%s", error_message());
    }
}

Test(learner, constant_inputs_give_the_share_of_positives) {
    SCRATCH(memory);
    examples data = {4, 2, (float[]){3, NAN, 3, NAN, 3, NAN, 3, NAN}, (uint8_t[]){0, 1, 0, 0}};
    FOR_KINDS(kind) {
        const learner *fitted = taught(memory, *kind, &data, small, 1);
        cr_assert_float_eq(predictions(memory, fitted, &data)[0], 0.25, 0.01, "%s", *kind);
        cr_assert(fitted->importance[0] == 0 && fitted->importance[1] == 0, "%s", *kind);
    }
}

Test(learner, takes_the_largest_and_smallest_numbers) {
    SCRATCH(memory);
    enum { COUNT = 200 };
    const float scales[] = {FLT_MAX, 1e-30F};
    float values[COUNT];
    uint8_t labels[COUNT];
    examples data = {COUNT, 1, values, labels};
    FOR_KINDS(kind)
    for (int scale = 0; scale < COUNT_OF(scales); scale++) {
        for (int at = 0; at < COUNT; at++) {
            labels[at] = at % 4 == 0;
            values[at] = labels[at] ? -scales[scale] : scales[scale];
        }
        const float *found = predictions(memory, taught(memory, *kind, &data, small, 1), &data);
        cr_assert(found[0] > 0.9 && found[1] < 0.1, "%s at %g", *kind, scales[scale]);
    }
}

static void check_damage(const parts *sound, int victim, damage how, const examples *data) {
    SCRATCH(memory);
    int count;
    const tensor *part = parts_list(sound, &count)[victim];
    learner *loaded;
    status outcome =
        learner_load(memory, damaged(memory, sound, victim, how), data->inputs, &loaded);
    if (how == INTACT || how == MISSING || how == SHORTER || part->type != ELEMENT_F32)
        cr_assert_eq(outcome, how == INTACT ? OK : REFUSED, "%s, damage %d", part->name, how);
    if (outcome != OK)
        return;
    const float *found = predictions(memory, loaded, data);
    for (int32_t at = 0; at < data->count; at++)
        cr_assert(found[at] >= 0 && found[at] <= 1, "%s, damage %d", part->name, how);
}

Test(learner, damage_is_refused_or_harmless) {
    SCRATCH(memory);
    examples data = lesson(memory, 300, 4);
    FOR_KINDS(kind) {
        const parts *sound = weights_of(memory, *kind, &data, "{\"trees\": 3}", 1);
        int count;
        parts_list(sound, &count);
        for (int victim = 0; victim < count; victim++)
            for (damage how = INTACT; how < DAMAGES; how++)
                check_damage(sound, victim, how, &data);
        learner *loaded;
        cr_assert_eq(learner_load(memory, sound, data.inputs + 1, &loaded), REFUSED);
    }
}
