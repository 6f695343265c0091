#include "filters/math/gather.h"
#include "tests/filters/math/levels.h"

#include <criterion/criterion.h>
#include <math.h>

enum { ROWS = 45, INNER = 700 };

/* Rows from empty to full. */
static sparse uneven_rows(arena *memory, bool valued) {
    sparse made = sparse_new(memory, ROWS, INNER, (int64_t)ROWS * INNER, valued);
    generator draws = random_stream(1, 0);
    int64_t at = 0;
    for (int32_t row = 0; row < ROWS; made.starts[++row] = at) {
        for (int32_t column = 0; column < INNER; column++) {
            if (random_uniform(&draws) >= row % 5 / 4.0)
                continue;
            if (valued)
                made.values[at] = (float)random_normal(&draws);
            made.indices[at++] = column;
        }
    }
    return made;
}

static void check_row(const gathering *job, int32_t row, const float *before, const float *after) {
    for (int32_t column = 0; column < job->dense->width; column++) {
        double expected = job->add ? before[column] : 0;
        FOR_ENTRIES (at, job->left, job->rows ? job->rows[row] : row) {
            int32_t inner = job->left->indices[at];
            int32_t place = job->places ? job->places[inner] : inner;
            if (place >= 0)
                expected += sparse_value(job->left, at) * matrix_row(job->dense, place)[column];
        }
        cr_assert_lt(fabs(after[column] - expected), 1e-3);
    }
}

Test(gather, a_result_too_large_for_the_cache_has_the_same_bits) {
    enum { COPIES = 750, WIDTH = 64 };
    SCRATCH(memory);
    sparse left = uneven_rows(memory, true);
    matrix dense = normal_matrix(memory, INNER, WIDTH, 2);
    matrix small = matrix_new(memory, ROWS, WIDTH);
    sparse_times_dense(&left, &dense, &small);
    matrix large = normal_matrix(memory, ROWS * COPIES, WIDTH, 3);
    int32_t *rows = NEW(memory, int32_t, large.rows);
    for (int32_t at = 0; at < large.rows; at += 7)
        rows[at] = at % ROWS;
    gather_all(&(gathering){&left, &dense, rows}, &large, 2);
    for (int32_t at = 0; at < large.rows; at++)
        cr_assert_arr_eq(matrix_row(&large, at), matrix_row(&small, rows[at]),
                         WIDTH * sizeof(float));
}

Test(gather, sums_rows_of_any_width_with_every_option) {
    static const int32_t widths[] = {1, 64, 7, 8, 187};
    SCRATCH(memory);
    int32_t rows[ROWS];
    int32_t places[INNER];
    for (int at = 0; at < ROWS; at++)
        rows[at] = at * at % ROWS;
    for (int at = 0; at < INNER; at++)
        places[at] = at % 3 ? at / 2 : -1;
    for (int variant = 0; variant < 16; variant++) {
        int32_t width = widths[variant % COUNT_OF(widths)];
        sparse left = uneven_rows(memory, variant & 1);
        matrix dense = normal_matrix(memory, INNER, width, 2);
        matrix before = normal_matrix(memory, ROWS, width, 3);
        gathering job = {&left, &dense, variant & 2 ? rows : NULL, variant & 4 ? places : NULL,
                         variant & 8};
        AT_EVERY_LEVEL(level) {
            matrix result = normal_matrix(memory, ROWS, width, 3);
            gather_all(&job, &result, 2);
            for (int32_t row = 0; row < ROWS; row++)
                check_row(&job, row, matrix_row(&before, row), matrix_row(&result, row));
        }
    }
}
