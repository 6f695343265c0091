#include "filters/nn/ledger.h"
#include "filters/nn/sight.h"
#include "tests/filters/math/levels.h"
#include "tests/filters/nn/reference.h"

#include <criterion/criterion.h>

/* As in sight.py. */
static const uint8_t *invented_picture(arena *memory, int32_t side, int64_t number) {
    int64_t size = (int64_t)side * side * 3;
    uint8_t *pixels = NEW(memory, uint8_t, size);
    for (int64_t at = 0; at < size; at++)
        pixels[at] = (uint8_t)((at + number * size) * (at + number * size) % 251);
    return pixels;
}

static void compare(const parts *all, const char *name, float beta, bool normalised, int threads) {
    enum { SIDE = 25, MAPS = 4, TEXT = 6, TOKENS = 6 };
    SCRATCH(memory);
    const parts *expected = parts_child(all, name);
    nn_network *network = nn_network_open(memory, parts_child(expected, "weights"));
    nn_parameter *tokens = nn_parameter_new(network, "tokens", TOKENS, TEXT, 0, 1);
    nn_convolution eye = nn_convolution_new(network, "eye", SIDE, MAPS);
    nn_gate_layer gate = nn_gate_new(network, "mag", TEXT, eye.width, normalised);
    gate.beta = beta;
    cr_assert_eq(nn_network_check(network), OK, "%s", error_message());
    nn_tape *tape = nn_tape_new(memory, network, NN_TRAINING, threads);
    tape->work_per_thread = 1;
    const uint8_t *pictures[] = {invented_picture(memory, SIDE, 0), NULL,
                                 invented_picture(memory, SIDE, 2)};
    nn_sequences packed = {3, (const int32_t[]){0, 3, 5, TOKENS}};
    nn_value *result = nn_see(nn_use(tape, tokens), pictures, packed, eye, gate);
    reference_expect(expected, "result", result);
    nn_backward(reference_loss(result), 1);
    reference_expect_gradients(expected, tape);
}

Test(sight, results_and_gradients_equal_pytorch_at_every_level) {
    SCRATCH(memory);
    const parts *all = reference_read(memory, "tests/filters/nn/sight.json");
    AT_EVERY_LEVEL(level) {
        compare(all, "bounded", 0.5F, true, 1 + level);
        compare(all, "free", 1000, false, 1 + level);
        compare(all, "closed", 1, true, 1 + level);
    }
}

Test(sight, a_sequence_is_the_same_bits_in_any_batch_and_untouched_without_a_picture) {
    enum { SIDE = 100, TEXT = 19, TOKENS = 140 };
    SCRATCH(memory);
    matrix rows = normal_matrix(memory, TOKENS, TEXT, 1);
    nn_network *network = nn_network_new(memory, 1);
    nn_convolution eye = nn_convolution_new(network, "eye", SIDE, 128);
    nn_gate_layer gate = nn_gate_new(network, "mag", TEXT, eye.width, true);
    cr_assert_eq(eye.width, 576);
    const uint8_t *pictures[] = {invented_picture(memory, SIDE, 0), NULL,
                                 invented_picture(memory, SIDE, 1)};
    const int32_t starts[] = {0, 7, 20, TOKENS};
    nn_tape *shared = nn_tape_new(memory, network, NN_SCORING, 3);
    nn_tape *tape = nn_tape_new(memory, network, NN_SCORING, 1);
    shared->work_per_thread = 1;
    const nn_value *together = nn_see(nn_input(shared, rows.values, TOKENS, TEXT), pictures,
                                      (nn_sequences){3, starts}, eye, gate);
    for (int at = 0; at < 3; at++) {
        int32_t own[] = {0, starts[at + 1] - starts[at]};
        size_t bytes = sizeof(float) * own[1] * TEXT;
        const float *text = matrix_row(&rows, starts[at]);
        const nn_value *alone = nn_see(nn_input(tape, text, own[1], TEXT), pictures + at,
                                       (nn_sequences){1, own}, eye, gate);
        cr_assert_arr_eq(alone->values, nn_row(together, starts[at]), bytes);
        cr_assert_eq(memcmp(alone->values, text, bytes) == 0, !pictures[at]);
    }
}
