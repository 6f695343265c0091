#include "filters/models/transfer/network.h"
#include "tests/filters/math/levels.h"
#include "tests/filters/nn/reference.h"

#include <criterion/criterion.h>

enum { PAIRS = 6 };

static const float *row_of(const parts *expected, const char *name, int64_t row) {
    const tensor *found;
    cr_assert_eq(parts_get(expected, name, ELEMENT_F32, SHAPE(PAIRS, ANY_LENGTH), &found), OK);
    return (const float *)found->data + row * found->shape.lengths[1];
}

/* Those of expected.py, given last run first, so that dual_group has to move them. */
static dual_pair *pairs_of(nn_tape *tape, const parts *expected) {
    const uint8_t users[PAIRS] = {0, 0, 0, 1, 1, 1};
    const uint8_t items[PAIRS] = {0, 0, 1, 0, 1, 1};
    dual_pair pairs[PAIRS];
    for (int at = 0; at < PAIRS; at++)
        pairs[at] = (dual_pair){row_of(expected, "users", at), row_of(expected, "items", at),
                                (float)at / (PAIRS - 1), users[at], items[at]};
    return dual_group(tape, pairs, (int64_t[]){4, 5, 3, 2, 0, 1}, PAIRS);
}

static void compare(const char *name, int64_t layers, bool autoencoded) {
    SCRATCH(memory);
    const parts *expected =
        parts_child(reference_read(memory, "tests/filters/models/transfer/expected.json"), name);
    dual_design design = {.factors = 4,
                          .layers = layers,
                          .heads = 2,
                          .hidden = {1, (int64_t[]){3}},
                          .alpha = 0.3,
                          .transfer = true,
                          .autoencoded = autoencoded};
    nn_network *network = nn_network_open(memory, parts_child(expected, "weights"));
    dual_network dual = dual_declare(network, &design, (input_widths[]){{3, 2}, {2, 4}});
    cr_assert_eq(nn_network_check(network), OK, "%s", error_message());
    cr_assert_not(dual.rotation->fixed);
    nn_tape *tape = nn_tape_new(memory, network, NN_TRAINING, 1);
    reference_expect(expected, "x", nn_orthogonal(nn_use(tape, dual.rotation)));

    nn_tape_reset(tape, 0);
    const dual_pair *pairs = pairs_of(tape, expected);
    nn_value *predicted = dual_predict(&dual, tape, pairs, PAIRS);
    reference_expect(expected, "predicted", predicted);
    const float *ratings = dual_ratings(tape, pairs, PAIRS);
    nn_backward(autoencoded ? nn_squared_error(predicted, ratings)
                            : nn_cross_entropy(predicted, ratings, 1e-6F),
                1);
    reference_expect_gradients(expected, tape);
}

Test(transfer, both_passes_of_ktcdr_are_those_of_pytorch) {
    AT_EVERY_LEVEL(level)
    compare("ktcdr", 2, false);
}

Test(transfer, both_passes_of_ddtcdr_are_those_of_pytorch) {
    AT_EVERY_LEVEL(level)
    compare("ddtcdr", 0, true);
}
