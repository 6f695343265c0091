#include "tests/filters/nn/reference.h"

#include "filters/nn/ledger.h"
#include "filters/nn/operations.h"
#include "pipes/option.h"

#include <criterion/criterion.h>
#include <math.h>

parts *reference_read(arena *memory, const char *path) {
    json_error_t fault;
    json_t *all = json_keep(memory, json_load_file(path, 0, &fault));
    cr_assert_not_null(all, "%s", fault.text);
    parts *tree = parts_new(memory);
    const char *name;
    json_t *rows;
    json_object_foreach(all, name, rows) {
        size_t width = json_array_size(json_array_get(rows, 0));
        float *values = parts_add(tree, name, ELEMENT_F32, SHAPE(json_array_size(rows), width));
        for (size_t at = 0; at < json_array_size(rows) * width; at++)
            values[at] = (float)json_number_value(
                json_array_get(json_array_get(rows, at / width), at % width));
    }
    return tree;
}

static void expect(const parts *expected, const char *name, shape lengths, const float *found) {
    const tensor *part;
    cr_assert_eq(parts_get(expected, name, ELEMENT_F32, lengths, &part), OK, "%s", error_message());
    const float *wanted = part->data;
    double largest = 0.01;
    for (int64_t at = 0; at < tensor_count(part); at++)
        largest = fmax(largest, fabsf(wanted[at]));
    for (int64_t at = 0; at < tensor_count(part); at++)
        if (!(fabsf(found[at] - wanted[at]) <= 2e-5 * largest))
            cr_assert_fail("%s[%ld] is %.7g, not %.7g", part->name, at, found[at], wanted[at]);
}

void reference_expect(const parts *expected, const char *name, const nn_value *found) {
    expect(expected, name, SHAPE(found->rows, found->width), found->values);
}

float *gradient_of(arena *memory, const nn_tape *tape, const nn_parameter *parameter) {
    float *all = NEW(memory, float, (int64_t)parameter->rows * parameter->width);
    for (int32_t row = 0; row < parameter->rows; row++)
        if (nn_gradient_row(tape, parameter, row))
            memcpy(all + (int64_t)row * parameter->width, nn_gradient_row(tape, parameter, row),
                   (size_t)parameter->width * sizeof(float));
    return all;
}

void reference_expect_gradients(const parts *expected, const nn_tape *tape) {
    SCRATCH(scratch);
    for (int at = 0; at < tape->network->count; at++) {
        const nn_parameter *each = tape->network->parameters[at];
        if (!each->fixed)
            expect(parts_child(expected, "gradients"), each->name, SHAPE(each->rows, each->width),
                   gradient_of(scratch, tape, each));
    }
}

void reference_expect_weights(const parts *expected, const nn_network *network) {
    for (int at = 0; at < network->count; at++) {
        const nn_parameter *each = network->parameters[at];
        expect(expected, each->name, SHAPE(each->rows, each->width), each->values);
    }
}

double reference_weight(int64_t position) {
    return sin((double)position + 1);
}

nn_value *reference_loss(nn_value *result) {
    int64_t size = (int64_t)result->rows * result->width;
    float *weights = NN_NEW(result->tape, float, size);
    for (int64_t at = 0; at < size; at++)
        weights[at] = (float)reference_weight(at);
    return nn_sum(
        nn_multiply(result, nn_input(result->tape, weights, result->rows, result->width)));
}
