/* Operations that move or reshape whole rows, or measure them. */

#include "filters/math/floats.h"
#include "filters/math/vector.h"
#include "filters/nn/ledger.h"
#include "filters/nn/operations.h"

#include <assert.h>
#include <math.h>
#include <sys/param.h>

#define LEAST_LENGTH 1e-12F

enum { ROWS_AHEAD = 16 };

typedef struct {
    const int32_t *rows;
} choice;

static void gather_forward(nn_value *self, nn_rows part) {
    const int32_t *rows = ((choice *)self->state)->rows;
    const nn_value *input = self->inputs[0];
    for (int32_t at = part.first; at < part.end; at++) {
        assert(rows[at] < input->rows);
        if (at + ROWS_AHEAD < part.end && rows[at + ROWS_AHEAD] >= 0)
            vector_prefetch(nn_row(input, rows[at + ROWS_AHEAD]), self->width);
        if (rows[at] < 0)
            memset(nn_row(self, at), 0, (size_t)self->width * sizeof(float));
        else
            memcpy(nn_row(self, at), nn_row(input, rows[at]), (size_t)self->width * sizeof(float));
    }
}

/* `part` is rows of the input, so no two threads add to one. */
static void scatter(nn_value *self, nn_rows part) {
    const int32_t *rows = ((choice *)self->state)->rows;
    nn_value *input = self->inputs[0];
    if (!input->begun)
        memset(nn_slope(input, part.first), 0, (size_t)nn_size(input, part) * sizeof(float));
    for (int32_t at = 0; at < self->rows; at++)
        if (rows[at] >= part.first && rows[at] < part.end)
            floats_scale(nn_slope(input, rows[at]), nn_slope(self, at), 1, self->width, true);
}

static void gather_backward(nn_value *self, nn_rows part) {
    const int32_t *rows = ((choice *)self->state)->rows;
    nn_value *input = self->inputs[0];
    nn_account *account = nn_account_by_rows(input);
    if (!account) {
        int64_t work = (2 * (int64_t)self->rows + (input->begun ? 0 : input->rows)) * self->width;
        nn_spread(self, scatter, input->rows, work);
        return;
    }
    for (int32_t at = part.first; at < part.end; at++) {
        if (at + ROWS_AHEAD < part.end)
            __builtin_prefetch(account->places + MAX(rows[at + ROWS_AHEAD], 0));
        if (rows[at] < 0)
            continue;
        bool begun = nn_account_place(account, rows[at]);
        floats_scale(nn_account_row(account, rows[at]), nn_slope(self, at), 1, self->width, begun);
    }
}

nn_value *nn_gather(nn_value *input, const int32_t *rows, int32_t count) {
    static const nn_operation gathering = {gather_forward, gather_backward, .whole_backward = true};
    return nn_apply(&gathering, count, input->width, NN_INPUTS(input),
                    NN_STATE(input->tape, choice, rows));
}

nn_value *nn_embed(nn_tape *tape, const nn_parameter *table, const int32_t *rows, int32_t count) {
    return nn_gather(nn_leaf(tape, table), rows, count);
}

static void concatenate_forward(nn_value *self, nn_rows part) {
    for (int32_t row = part.first; row < part.end; row++) {
        float *out = nn_row(self, row);
        for (int at = 0; at < self->input_count; out += self->inputs[at++]->width)
            memcpy(out, nn_row(self->inputs[at], row),
                   (size_t)self->inputs[at]->width * sizeof(float));
    }
}

static void concatenate_backward(nn_value *self, nn_rows part) {
    for (int32_t row = part.first; row < part.end; row++) {
        const float *slopes = nn_slope(self, row);
        for (int at = 0; at < self->input_count; slopes += self->inputs[at++]->width) {
            nn_value *input = self->inputs[at];
            if (input->learns)
                floats_scale(nn_slope(input, row), slopes, 1, input->width, input->begun);
        }
    }
}

nn_value *nn_concatenate(nn_value *const *inputs, int count) {
    static const nn_operation concatenation = {concatenate_forward, concatenate_backward};
    assert(count >= 1 && count <= NN_MOST_INPUTS);
    nn_value *listed[NN_MOST_INPUTS + 1] = {0};
    int32_t width = 0;
    for (int at = 0; at < count; at++) {
        assert(inputs[at]->rows == inputs[0]->rows);
        listed[at] = inputs[at];
        width += inputs[at]->width;
    }
    return count == 1 ? inputs[0] : nn_apply(&concatenation, inputs[0]->rows, width, listed, NULL);
}

static void pour_forward(nn_value *self, nn_rows all) {
    (void)all;
    float *out = self->values;
    for (int at = 0; at < self->input_count; out += nn_whole_size(self->inputs[at++]))
        floats_scale(out, self->inputs[at]->values, 1, nn_whole_size(self->inputs[at]), false);
}

static void pour_backward(nn_value *self, nn_rows all) {
    (void)all;
    const float *slopes = self->gradient;
    for (int at = 0; at < self->input_count; slopes += nn_whole_size(self->inputs[at++])) {
        nn_value *input = self->inputs[at];
        if (input->learns)
            floats_scale(input->gradient, slopes, 1, nn_whole_size(input), input->begun);
    }
}

nn_value *nn_pour(nn_value *const *inputs, int count, int32_t width) {
    static const nn_operation pouring = {pour_forward, pour_backward, .whole_forward = true,
                                         .whole_backward = true};
    assert(count >= 1 && count <= NN_MOST_INPUTS);
    nn_value *listed[NN_MOST_INPUTS + 1] = {0};
    int64_t size = 0;
    for (int at = 0; at < count; at++) {
        listed[at] = inputs[at];
        size += nn_whole_size(inputs[at]);
    }
    assert(size % width == 0);
    if (count == 1 && inputs[0]->width == width)
        return inputs[0];
    return nn_apply(&pouring, (int32_t)(size / width), width, listed, NULL);
}

static void dot_forward(nn_value *self, nn_rows part) {
    const nn_value *left = self->inputs[0];
    for (int32_t row = part.first; row < part.end; row++)
        self->values[row] =
            vector_dot(nn_row(left, row), nn_row(self->inputs[1], row), left->width);
}

static void dot_backward(nn_value *self, nn_rows part) {
    for (int side = 0; side < 2; side++) {
        nn_value *input = self->inputs[side];
        for (int32_t row = part.first; input->learns && row < part.end; row++)
            floats_scale(nn_slope(input, row), nn_row(self->inputs[1 - side], row),
                         self->gradient[row], input->width, input->begun);
    }
}

nn_value *nn_dot(nn_value *left, nn_value *right) {
    static const nn_operation dot = {dot_forward, dot_backward, .reads_inputs = true};
    assert(left->rows == right->rows && left->width == right->width);
    return nn_apply(&dot, left->rows, 1, NN_INPUTS(left, right), NULL);
}

/* The state is each row's length. */
static void normalize_forward(nn_value *self, nn_rows part) {
    float *lengths = self->state;
    for (int32_t row = part.first; row < part.end; row++) {
        const float *values = nn_row(self->inputs[0], row);
        float length = sqrtf(vector_dot(values, values, self->width));
        if (isinf(length))
            length = (float)vector_norm(values, self->width);
        lengths[row] = length < LEAST_LENGTH ? LEAST_LENGTH : length;
        floats_scale(nn_row(self, row), values, 1 / lengths[row], self->width, false);
    }
}

/* With y = x / |x|: dx = (dy - y (y . dy)) / |x|. */
static void normalize_backward(nn_value *self, nn_rows part) {
    const float *lengths = self->state;
    nn_value *input = self->inputs[0];
    for (int32_t row = part.first; row < part.end; row++) {
        float along = vector_dot(nn_row(self, row), nn_slope(self, row), self->width);
        float scale = 1 / lengths[row];
        floats_blend(nn_slope(input, row), nn_slope(self, row), scale, nn_row(self, row),
                     lengths[row] > LEAST_LENGTH ? -along * scale : 0, self->width, input->begun);
    }
}

nn_value *nn_normalize(nn_value *input) {
    static const nn_operation normalizing = {normalize_forward, normalize_backward,
                                             .reads_result = true};
    return nn_apply(&normalizing, input->rows, input->width, NN_INPUTS(input),
                    NN_NEW(input->tape, float, input->rows));
}
