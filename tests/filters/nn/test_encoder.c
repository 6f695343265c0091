#include "filters/nn/encoder.h"
#include "tests/filters/math/levels.h"
#include "tests/filters/nn/reference.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const pretrained_sizes tiny = {7, 6, 2, 4, 6, 2, 10, 2, 1e-12, 0.125, 0.25};
static const nn_tokens three = {{3, (int32_t[]){0, 5, 6, 9}},
                                (int32_t[]){2, 4, 4, 6, 1, 3, 2, 5, 4},
                                (int32_t[]){0, 0, 0, 1, 1, 0, 0, 1, 1}};

static nn_encoder *from_fixture(arena *memory, parts **all) {
    *all = reference_read(memory, "tests/filters/nn/electra.json");
    nn_encoder *made = nn_encoder_new(nn_network_open(memory, parts_child(*all, "weights")), &tiny);
    cr_assert_eq(nn_network_check(made->network), OK, "%s", error_message());
    return made;
}

static nn_value *encoded(const nn_encoder *self, nn_tape *tape, const nn_tokens *tokens,
                         bool firsts) {
    return (firsts ? nn_encoder_firsts : nn_encoder_layers)(
        self, nn_encoder_embed(self, tape, tokens), tokens->packed, 0, self->sizes.layers);
}

static void expect_case(const parts *expected, nn_value *result) {
    reference_expect(expected, "result", result);
    nn_backward(reference_loss(result), 1);
    reference_expect_gradients(expected, result->tape);
}

Test(encoder, results_and_gradients_are_those_of_transformers) {
    SCRATCH(memory);
    parts *all;
    AT_EVERY_LEVEL(level) {
        nn_encoder *encoder = from_fixture(memory, &all);
        nn_tape *tape = nn_tape_new(memory, encoder->network, NN_TRAINING, 1);
        nn_tape_reset(tape, 7);
        expect_case(parts_child(all, "dropped"), encoded(encoder, tape, &three, false));
        encoder->sizes.dropout = encoder->sizes.attention_dropout = 0;
        nn_tape_reset(tape, 7);
        expect_case(parts_child(all, "firsts"), encoded(encoder, tape, &three, true));
    }
}

Test(encoder, top_layers_learn_alike_from_cached_activations) {
    SCRATCH(memory);
    parts *all;
    nn_encoder *encoder = from_fixture(memory, &all);
    nn_encoder_freeze(encoder, 1);
    cr_assert(encoder->layers[0].finished.bias->fixed &&
              !encoder->layers[1].queries.weights->fixed);
    nn_tape *lower = nn_tape_new(memory, encoder->network, NN_SCORING, 1);
    nn_value *cached =
        nn_encoder_layers(encoder, nn_encoder_embed(encoder, lower, &three), three.packed, 0, 1);
    encoder->sizes.dropout = encoder->sizes.attention_dropout = 0;
    nn_tape *tape = nn_tape_new(memory, encoder->network, NN_TRAINING, 1);
    nn_value *input = nn_input(tape, cached->values, cached->rows, cached->width);
    expect_case(parts_child(all, "firsts"), nn_encoder_firsts(encoder, input, three.packed, 1, 2));
}

/* No size is a multiple of a tile's, and the longest sequence takes several blocks of queries. */
static const pretrained_sizes awkward = {50, 260, 2, 20, 70, 2, 131, 2, 1e-12};
static const int32_t uneven[] = {0, 17, 18, 277, 310};

static nn_encoder *random_encoder(arena *memory, nn_tokens *tokens) {
    nn_encoder *made = nn_encoder_new(nn_network_new(memory, 0), &awkward);
    generator draws = random_stream(3, 0);
    for (int at = 0; at < made->network->count; at++) {
        nn_parameter *each = made->network->parameters[at];
        for (int32_t place = 0; place < each->rows * each->width; place++)
            each->values[place] += 0.1F * (float)random_normal(&draws);
    }
    int32_t *words = NEW(memory, int32_t, uneven[4]);
    for (int32_t at = 0; at < uneven[4]; at++)
        words[at] = (int32_t)random_below(&draws, (uint64_t)awkward.vocabulary);
    *tokens = (nn_tokens){{4, uneven}, words, NEW(memory, int32_t, uneven[4])};
    return made;
}

static double relative_error(const float *found, const float *wanted, int64_t count) {
    double error = 0;
    for (int64_t at = 0; at < count; at++)
        error += pow(found[at] - wanted[at], 2);
    return sqrt(error) / vector_norm(wanted, (int32_t)count);
}

Test(encoder, a_sequence_has_the_same_bits_in_any_batch_at_any_precision) {
    SCRATCH(memory);
    nn_tokens tokens;
    nn_encoder *encoder = random_encoder(memory, &tokens);
    nn_tape *tape = nn_tape_new(memory, encoder->network, NN_SCORING, 2);
    const float *exact = encoded(encoder, tape, &tokens, true)->values;
    AT_EVERY_LEVEL(level)
    for (nn_precision precision = NN_FLOAT32; precision <= NN_INT8; precision++) {
        nn_encoder_set_precision(encoder, memory, precision, 0, awkward.layers);
        nn_value *together = encoded(encoder, tape, &tokens, true);
        double error = relative_error(together->values, exact, 4L * awkward.hidden);
        cr_assert_lt(error, ((double[]){1e-5, 0.01, 0.03})[precision]);
        cr_assert(precision != NN_INT8 || error > 1e-3);
        for (int64_t at = 0; at < 4; at++) {
            nn_tokens own = {{1, (int32_t[]){0, uneven[at + 1] - uneven[at]}},
                             tokens.words + uneven[at],
                             tokens.segments};
            cr_assert_arr_eq(encoded(encoder, tape, &own, true)->values,
                             together->values + at * awkward.hidden,
                             awkward.hidden * sizeof(float));
        }
    }
}

static float *projection_slopes(arena *memory, const nn_encoder *encoder, const nn_tokens *tokens,
                                double *loss) {
    nn_tape *tape = nn_tape_new(memory, encoder->network, NN_TRAINING, 1);
    nn_value *total = reference_loss(encoded(encoder, tape, tokens, false));
    *loss = total->values[0];
    nn_backward(total, 1);
    return gradient_of(memory, tape, encoder->projection.weights);
}

Test(encoder, gradients_through_long_sequences_match_differences_at_any_precision) {
    SCRATCH(memory);
    nn_tokens tokens;
    nn_encoder *encoder = random_encoder(memory, &tokens);
    encoder->sizes.dropout = encoder->sizes.attention_dropout = 0.1;
    int32_t count = awkward.embedding * awkward.hidden;
    double losses[2];
    const float *exact = projection_slopes(memory, encoder, &tokens, losses);
    nn_encoder_set_precision(encoder, memory, NN_INT8, 0, awkward.layers);
    cr_assert_lt(relative_error(projection_slopes(memory, encoder, &tokens, losses), exact, count),
                 0.02);

    nn_encoder_set_precision(encoder, memory, NN_FLOAT32, 0, awkward.layers);
    double length = vector_norm(exact, count);
    for (int side = 0; side < 2; side++) {
        for (int32_t at = 0; at < count; at++)
            encoder->projection.weights->values[at] +=
                (float)((side ? -0.02 : 0.01) * exact[at] / length);
        projection_slopes(memory, encoder, &tokens, losses + side);
    }
    cr_assert_float_eq((losses[0] - losses[1]) / 0.02, length, 1e-3 * length);
}

Test(encoder, saved_sizes_come_back_or_are_refused) {
    SCRATCH(memory);
    parts *tree = parts_new(memory);
    nn_encoder_put_sizes(nn_encoder_new(nn_network_new(memory, 0), &awkward), tree);
    pretrained_sizes found;
    cr_assert_eq(nn_encoder_get_sizes(tree, &found), OK);
    cr_assert_arr_eq(&found, &awkward, sizeof found);
    int count;
    int32_t *stored = parts_list(tree, &count)[0]->data;
    for (int at = 0; at < 8; at++) {
        stored[at] = -stored[at];
        cr_assert_eq(nn_encoder_get_sizes(tree, &found), REFUSED);
        stored[at] = -stored[at];
    }
    stored[5] = 3;
    cr_assert_eq(nn_encoder_get_sizes(tree, &found), REFUSED);
}

static const int32_t *whole_numbers(const parts *from, const char *name, int32_t *count) {
    const tensor *found;
    cr_assert_eq(parts_get(from, name, ELEMENT_F32, SHAPE(ANY_LENGTH, 1), &found), OK);
    *count = (int32_t)tensor_count(found);
    int32_t *made = NEW(parts_arena(from), int32_t, *count);
    for (int32_t at = 0; at < *count; at++)
        made[at] = (int32_t)((const float *)found->data)[at];
    return made;
}

/* real_encoders.py names a checkpoint, and what Transformers makes of it. */
Test(encoder, checkpoint) {
    if (!getenv("ENCODER_FOLDER"))
        cr_skip_test("only `make parity` names a checkpoint");
    SCRATCH(memory);
    const parts *given = parts_child(reference_read(memory, getenv("ENCODER_CASE")), "case");
    const pretrained *opened;
    cr_assert_eq(pretrained_open(memory, getenv("ENCODER_FOLDER"), &opened), OK, "%s",
                 error_message());
    nn_encoder *encoder = nn_encoder_new(nn_network_new(memory, 0), &opened->sizes);
    cr_assert_eq(nn_encoder_load(encoder, opened), OK, "%s", error_message());
    nn_tokens tokens;
    int32_t count;
    tokens.packed.starts = whole_numbers(given, "starts", &count);
    tokens.packed.count = count - 1;
    tokens.words = whole_numbers(given, "words", &count);
    tokens.segments = whole_numbers(given, "segments", &count);
    const tensor *wanted;
    cr_assert_eq(
        parts_get(given, "result", ELEMENT_F32, SHAPE(count, opened->sizes.hidden), &wanted), OK);
    nn_tape *tape = nn_tape_new(memory, encoder->network, NN_SCORING, 1);
    for (nn_precision precision = NN_FLOAT32; precision <= NN_INT8; precision++) {
        nn_encoder_set_precision(encoder, memory, precision, 0, opened->sizes.layers);
        const float *found = encoded(encoder, tape, &tokens, false)->values;
        double largest = 0;
        for (int64_t at = 0; at < tensor_count(wanted); at++)
            largest = fmax(largest, fabsf(found[at] - ((const float *)wanted->data)[at]));
        double error = relative_error(found, wanted->data, tensor_count(wanted));
        printf("%s: largest difference %.2g, relative error %.2g\n", nn_precision_names[precision],
               largest, error);
        cr_expect_lt(error, ((double[]){1e-4, 0.02, 0.08})[precision]);
        cr_expect(precision != NN_FLOAT32 || largest < 1e-4);
    }
}
