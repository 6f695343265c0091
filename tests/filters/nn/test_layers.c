/* What the table of cases is too small to show. */

#include "filters/math/multiply.h"
#include "filters/nn/ledger.h"
#include "filters/nn/operations.h"
#include "filters/nn/optimizer.h"
#include "tests/filters/math/levels.h"
#include "tests/filters/nn/reference.h"

#include <criterion/criterion.h>
#include <math.h>

static strided view(const matrix *self, bool transposed) {
    return transposed ? strided_columns(self->values, self->rows)
                      : strided_rows(self->values, self->width);
}

static double entry(strided self, int64_t row, int64_t column) {
    return self.values[row * self.row_step + column * self.column_step];
}

static void check_product(int32_t rows, int32_t depth, int32_t width, uint64_t how) {
    SCRATCH(memory);
    matrix left = normal_matrix(memory, rows, depth, 1);
    matrix right = normal_matrix(memory, depth, width, 2);
    matrix before = normal_matrix(memory, rows, width + (how & 1), 3);
    matrix out = normal_matrix(memory, rows, before.width, 3);
    multiplication job = {
        rows,       depth,     width,         view(&left, how & 2), view(&right, how & 4),
        out.values, out.width, .add = how & 8};
    job.bias = !job.add && how & 16 ? before.values : NULL;
    multiply(job);
    for (int32_t at = 0; at < rows * out.width; at++) {
        int32_t column = at % out.width;
        double sum = job.add || column == width ? before.values[at]
                     : job.bias                 ? job.bias[column]
                                                : 0;
        for (int32_t step = 0; column < width && step < depth; step++)
            sum += entry(job.left, at / out.width, step) * entry(job.right, step, column);
        if (!(fabs(out.values[at] - sum) < 2e-4))
            cr_assert_fail("%d x %d x %d, form %d", rows, depth, width, (int)(how & 31));
    }
}

Test(layers, products_are_right_in_any_shape_and_layout) {
    const int32_t sizes[] = {0, 1, 1, 5, 6, 16, 31, 48, 64, 131};
    generator draws = random_stream(1, 0);
    AT_EVERY_LEVEL(level) {
        for (int turn = 0; turn < 200; turn++) {
            int32_t rows = sizes[1 + random_below(&draws, COUNT_OF(sizes) - 1)];
            int32_t depth = sizes[random_below(&draws, COUNT_OF(sizes))];
            int32_t width = sizes[1 + random_below(&draws, COUNT_OF(sizes) - 1)];
            check_product(rows, depth, width, random_bits(&draws));
        }
    }
}

Test(layers, a_row_scores_the_same_bits_whatever_is_beside_it) {
    enum { ROWS = 45, WIDTH = 139, HIDDEN = 21 };
    SCRATCH(memory);
    matrix rows = normal_matrix(memory, ROWS, WIDTH, 1);
    nn_network *network = nn_network_new(memory, 1);
    nn_layer layers[] = {nn_layer_new(network, "first", WIDTH, HIDDEN),
                         nn_layer_new(network, "last", HIDDEN, 1)};
    nn_norm norm = nn_batch_norm_new(network, "norm", HIDDEN);
    nn_tape *tape = nn_tape_new(memory, network, NN_SCORING, 1);
    AT_EVERY_LEVEL(level) {
        for (activation kind = ACTIVATION_NONE; kind <= ACTIVATION_ELU; kind++) {
            const float *together = NULL;
            for (int32_t row = -1; row < ROWS; row++) {
                nn_value *x =
                    nn_input(tape, matrix_row(&rows, row < 0 ? 0 : row), row < 0 ? ROWS : 1, WIDTH);
                x = nn_batch_norm(nn_dropout(nn_dense(x, layers[0], kind), 0.5), norm);
                x = nn_add_scaled(nn_multiply(x, nn_normalize(x)), nn_layer_norm(x, norm), 0.3F);
                x = nn_add(nn_dense(x, layers[1], kind), nn_dot(x, x));
                together = row < 0 ? x->values : together;
                cr_assert_eq(x->values[0], together[row < 0 ? 0 : row], "level %d, kind %d", level,
                             kind);
            }
            nn_tape_reset(tape, 0);
        }
    }
}

static void expect_sparse_as_dense(int32_t rows, int32_t columns, int32_t cells) {
    enum { WIDTH = 80 };
    SCRATCH(memory);
    int32_t *row_of = NEW(memory, int32_t, cells);
    int32_t *column_of = NEW(memory, int32_t, cells);
    matrix full = matrix_new(memory, rows, columns);
    for (int at = 0; at < cells; at++) {
        row_of[at] = at % rows;
        column_of[at] = (int32_t)(random_hash(1, at) % columns);
        matrix_row(&full, row_of[at])[column_of[at]] = 1;
    }
    sparse ones = sparse_from_cells(memory, rows, columns, row_of, column_of, cells);
    const float *weights[2];
    for (int by_rows = 0; by_rows < 2; by_rows++) {
        nn_network *network = nn_network_new(memory, 1);
        nn_layer layer = nn_layer_new(network, "layer", columns, WIDTH);
        layer.weights->by_rows = by_rows;
        nn_tape *tape = nn_tape_new(memory, network, NN_TRAINING, 2);
        tape->work_per_thread = 1;
        nn_value *result =
            by_rows ? nn_sparse_dense(tape, &ones, NULL, rows, layer, ACTIVATION_TANH)
                    : nn_dense(nn_input(tape, full.values, rows, columns), layer, ACTIVATION_TANH);
        nn_backward(nn_l2(result, 3.0F / (float)rows), 1);
        nn_optimizer_step(nn_optimizer_new(memory, network, NN_SGD, 1), &tape, 1, 2);
        weights[by_rows] = layer.weights->values;
    }
    for (int at = 0; at < columns * WIDTH; at++)
        if (!(fabsf(weights[0][at] - weights[1][at]) < 1e-5))
            cr_assert_fail("weight %d is %g, not %g", at, weights[1][at], weights[0][at]);
}

Test(layers, a_large_sparse_layer_equals_a_dense_one) {
    /* So few of its rows are used that the optimiser takes them from their list. */
    expect_sparse_as_dense(3, 900, 90);
    /* So many that the weights are swept in blocks, by two lots of rows. */
    expect_sparse_as_dense(1100, 2000, 100000);
}

Test(layers, batch_normalisation_scores_with_the_running_figures_of_pytorch) {
    SCRATCH(memory);
    parts *expected =
        parts_child(reference_read(memory, "tests/filters/nn/expected.json"), "running");
    const tensor *rows;
    cr_assert_eq(parts_get(expected, "rows", ELEMENT_F32, SHAPE(5, 3), &rows), OK);
    nn_network *network = nn_network_new(memory, 1);
    nn_norm norm = nn_batch_norm_new(network, "norm", 3);
    nn_tape *tape = nn_tape_new(memory, network, NN_TRAINING, 1);
    for (int factor = 1; factor <= 2; factor++)
        nn_batch_norm(nn_scale(nn_input(tape, rows->data, 5, 3), (float)factor), norm);
    tape = nn_tape_new(memory, network, NN_SCORING, 1);
    reference_expect(expected, "scored", nn_batch_norm(nn_input(tape, rows->data, 5, 3), norm));
}

Test(layers, dropout_keeps_the_mean_and_draws_anew) {
    enum { COUNT = 40000 };
    SCRATCH(memory);
    nn_network *network = nn_network_new(memory, 1);
    nn_parameter *ones = nn_parameter_new(network, "ones", COUNT / 10, 10, 1, 0);
    nn_tape *tape = nn_tape_new(memory, network, NN_TRAINING, 1);
    nn_value *first = nn_dropout(nn_use(tape, ones), 0.2);
    nn_value *second = nn_dropout(nn_use(tape, ones), 0.2);
    nn_value *pairs[] = {nn_multiply(first, second),
                         nn_multiply(nn_input(tape, first->values, COUNT - 1, 1),
                                     nn_input(tape, first->values + 1, COUNT - 1, 1))};
    cr_assert_lt(fabs(nn_mean(first)->values[0] - 1.0), 0.01);
    cr_assert_lt(fabs(nn_l2(first, 1.0F / COUNT)->values[0] - 1.25), 0.02);
    for (int at = 0; at < COUNT_OF(pairs); at++)
        cr_assert_lt(fabs(nn_mean(pairs[at])->values[0] - 1.0), 0.02);
}

Test(layers, a_permutation_gives_each_number_once_and_in_no_order) {
    SCRATCH(memory);
    for (uint64_t count = 1; count < 70000; count = count * 4 + count % 3) {
        permutation order = permutation_new(count, count);
        int *seen = NEW(memory, int, count);
        double rises = 0;
        for (uint64_t at = 0; at < count; at++) {
            if (seen[permutation_at(&order, at)]++)
                cr_assert_fail("a number of %d came twice", (int)count);
            rises += at && permutation_at(&order, at) > permutation_at(&order, at - 1);
        }
        cr_assert_leq(fabs(rises - (double)count / 2), 2 * sqrt((double)count));
    }
}
