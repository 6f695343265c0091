/* Each entry is one chain of multiply-adds in the order of the depth, however the work is cut. */

#include "filters/math/multiply.h"

#include "filters/math/floats.h"
#include "filters/math/halves.h"

#include <assert.h>
#include <stdalign.h>
#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#include <sys/param.h>
#endif

enum {
    TILE_ROWS = 6,
    MOST_COLUMNS = 64,  /* of a tile */
    PANEL_DEPTH = 128,  /* a panel of `right` stays in the first cache, */
    BAND_ROWS = 1026,   /* and a band of `left` in the second */
    ROUNDED_ROWS = 528, /* of a band that is rounded to halves */
};

/* Sums for TILE_ROWS rows and a few vectors' worth of columns, held in registers. */
typedef struct {
    const float *left[TILE_ROWS];
    int64_t left_step;
    const float *panel; /* [depth, the tile's columns] */
    int64_t panel_step;
    int32_t depth;
    const float *start; /* what the sums begin as */
    int64_t start_step;
    float *out;
    int64_t out_step;
} tile;

typedef void tile_kernel(const tile *self);

#define UNROLLED _Pragma("GCC unroll 8")

#define FLOAT_STEP(sum, left, right) ((sum) + (left) * (right))
#define HALVES_STEP(sum, left, right)                                                              \
    (held) _mm512_dpbf16_ps((__m512)(sum), (__m512bh)_mm512_set1_ps(left), (__m512bh)(right))

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TILE_KERNEL(target, name, floats, parts, step)                                             \
    target static void name(const tile *self) {                                                    \
        typedef float wide __attribute__((vector_size(4 * floats), aligned(4), may_alias));        \
        typedef float held __attribute__((vector_size(4 * floats)));                               \
        held sums[TILE_ROWS][parts];                                                               \
        UNROLLED for (int row = 0; row < TILE_ROWS; row++)                                         \
            UNROLLED for (int part = 0; part < parts; part++) sums[row][part] =                    \
                ((const wide *)(self->start + row * self->start_step))[part];                      \
        for (int64_t at = 0; at < self->depth; at++) {                                             \
            const wide *right = (const wide *)(self->panel + at * self->panel_step);               \
            UNROLLED for (int row = 0; row < TILE_ROWS; row++)                                     \
                UNROLLED for (int part = 0; part < parts; part++) sums[row][part] =                \
                    step(sums[row][part], self->left[row][at * self->left_step], right[part]);     \
        }                                                                                          \
        float *out = self->out;                                                                    \
        int64_t out_step = self->out_step;                                                         \
        UNROLLED for (int row = 0; row < TILE_ROWS; row++)                                         \
            UNROLLED for (int part = 0; part < parts;                                              \
                          part++)((wide *)(out + row * out_step))[part] = sums[row][part];         \
    }
// NOLINTEND(bugprone-macro-parentheses)

TILE_KERNEL(, plain_4, 4, 1, FLOAT_STEP)
TILE_KERNEL(, plain_8, 4, 2, FLOAT_STEP)
TILE_KERNEL(FOR_AVX2, avx2_8, 8, 1, FLOAT_STEP)
TILE_KERNEL(FOR_AVX2, avx2_16, 8, 2, FLOAT_STEP)
TILE_KERNEL(FOR_AVX512, avx512_16, 16, 1, FLOAT_STEP)
TILE_KERNEL(FOR_AVX512, avx512_32, 16, 2, FLOAT_STEP)
TILE_KERNEL(FOR_AVX512, avx512_48, 16, 3, FLOAT_STEP)
TILE_KERNEL(FOR_AVX512, avx512_64, 16, 4, FLOAT_STEP)

static const struct level {
    int32_t floats; /* in a vector */
    int32_t parts;  /* vectors in the widest tile */
    tile_kernel *kernels[4];
} levels[] = {
    [LEVEL_PLAIN] = {4, 2, {plain_4, plain_8}},
    [LEVEL_AVX2] = {8, 2, {avx2_8, avx2_16}},
    [LEVEL_AVX512] = {16, 4, {avx512_16, avx512_32, avx512_48, avx512_64}},
};

#ifdef __x86_64__
TILE_KERNEL(FOR_HALVES, halves_16, 16, 1, HALVES_STEP)
TILE_KERNEL(FOR_HALVES, halves_32, 16, 2, HALVES_STEP)
TILE_KERNEL(FOR_HALVES, halves_48, 16, 3, HALVES_STEP)
TILE_KERNEL(FOR_HALVES, halves_64, 16, 4, HALVES_STEP)
#endif

static strided from(strided whole, int64_t row, int64_t column) {
    whole.values += row * whole.row_step + column * whole.column_step;
    return whole;
}

static const float *left_row(const multiplication *job, int64_t row) {
    return from(job->left, job->listed ? job->listed[row] : row, 0).values;
}

/* Copies `right` into panel [depth, padded], with zeros beyond its width. */
static void pack(const multiplication *job, float *panel, int32_t padded) {
    strided right = job->right;
    if (job->width < padded)
        memset(panel, 0, (size_t)job->depth * padded * sizeof(float));
    if (right.column_step == 1 && job->width > 1) {
        for (int64_t at = 0; at < job->depth; at++)
            memcpy(panel + at * padded, right.values + at * right.row_step,
                   (size_t)job->width * sizeof(float));
        return;
    }
    if (right.row_step == 1) {
        floats_transpose(panel, padded, right.values, right.column_step, job->width, job->depth);
        return;
    }
    for (int64_t column = 0; column < job->width; column++)
        for (int64_t at = 0; at < job->depth; at++)
            panel[at * padded + column] = *from(right, at, column).values;
}

/* A tile that hangs over the edge of `out` works in a buffer. */
static void run_ragged(tile_kernel *kernel, tile work, int32_t rows, int32_t width) {
    alignas(64) float buffer[TILE_ROWS][MOST_COLUMNS];
    float *out = work.out;
    int64_t out_step = work.out_step;
    if (work.start == out) {
        memset(buffer, 0, sizeof buffer);
        for (int32_t row = 0; row < rows; row++)
            memcpy(buffer[row], out + row * out_step, (size_t)width * sizeof(float));
        work.start = buffer[0];
        work.start_step = MOST_COLUMNS;
    }
    work.out = buffer[0];
    work.out_step = MOST_COLUMNS;
    kernel(&work);
    for (int32_t row = 0; row < rows; row++)
        memcpy(out + row * out_step, buffer[row], (size_t)width * sizeof(float));
}

/* For a job no deeper than a panel and no wider than a tile. */
static void multiply_panel(const multiplication *job, const struct level *level) {
    alignas(64) float panel[PANEL_DEPTH * MOST_COLUMNS];
    alignas(64) float bias[MOST_COLUMNS] = {0};
    int32_t parts = (job->width + level->floats - 1) / level->floats;
    int32_t padded = parts * level->floats;
    tile work = {.left_step = job->left.column_step,
                 .panel = job->right.values,
                 .panel_step = job->right.row_step,
                 .depth = job->depth,
                 .start_step = job->add ? job->out_step : 0,
                 .out_step = job->out_step};
    /* Rows that lie far apart would crowd a few sets of the cache. */
    bool crowded = job->right.row_step > 2 * MOST_COLUMNS && job->rows > 2 * TILE_ROWS;
    bool far = job->out_step > 2 * MOST_COLUMNS;
    if (job->right.column_step != 1 || job->width < padded || crowded) {
        pack(job, panel, padded);
        work.panel = panel;
        work.panel_step = padded;
    }
    if (job->bias)
        memcpy(bias, job->bias, (size_t)job->width * sizeof(float));

    for (int32_t first = 0; first < job->rows; first += TILE_ROWS) {
        int32_t rows = MIN(TILE_ROWS, job->rows - first);
        for (int32_t row = 0; row < TILE_ROWS; row++)
            work.left[row] = left_row(job, first + MIN(row, rows - 1));
        /* The processor cannot foresee a list. */
        int32_t ahead = job->listed ? MIN(first + 3 * TILE_ROWS, job->rows) : 0;
        for (int32_t row = first ? first + 2 * TILE_ROWS : 0; row < ahead; row++)
            vector_prefetch(left_row(job, row), job->depth);
        work.out = job->out + first * job->out_step;
        /* Nor rows that lie far apart. */
        int32_t next = far ? MIN(first + 2 * TILE_ROWS, job->rows) : 0;
        for (int64_t row = first + TILE_ROWS; row < next; row++)
            vector_prefetch(job->out + row * job->out_step, job->width);
        work.start = job->add ? work.out : bias;
        if (rows == TILE_ROWS && job->width == padded)
            level->kernels[parts - 1](&work);
        else
            run_ragged(level->kernels[parts - 1], work, rows, job->width);
    }
}

/* A single column would leave all but one lane of a tile idle. */
static bool multiply_vector(const multiplication *job) {
    strided left = job->left;
    if (job->width != 1 || job->right.row_step != 1 || job->listed)
        return false;
    if (left.column_step == 1) {
        for (int64_t row = 0; row < job->rows; row++) {
            float *out = job->out + row * job->out_step;
            float start = job->add ? *out : job->bias ? *job->bias : 0;
            *out = start + vector_dot(from(left, row, 0).values, job->right.values, job->depth);
        }
        return true;
    }
    if (left.row_step != 1 || job->out_step != 1 || job->bias || job->depth == 0)
        return false;
    for (int64_t at = 0; at < job->depth; at++)
        floats_scale(job->out, from(left, 0, at).values, job->right.values[at], job->rows,
                     job->add || at > 0);
    return true;
}

#ifdef __x86_64__
/* Rounds [lines, depth] to [lines, pairs] or, if its lines lie side by side, to [pairs, lines]. */
static strided round_lines(float *out, strided values, int32_t lines, int32_t depth, int32_t step) {
    if (values.column_step == 1) {
        halves_along(out, PANEL_DEPTH, values.values, values.row_step, lines, depth);
        return strided_rows(out, PANEL_DEPTH);
    }
    assert(values.row_step == 1);
    halves_down(out, step, values.values, values.column_step, depth, lines);
    return strided_columns(out, step);
}

static strided transposed(strided self) {
    return (strided){self.values, self.column_step, self.row_step};
}

/* Once both sides are rounded, it is a product of half the depth, with other kernels. */
static void multiply_halves(const multiplication *job) {
    static const struct level halves = {16, 4, {halves_16, halves_32, halves_48, halves_64}};
    alignas(64) float left[ROUNDED_ROWS * PANEL_DEPTH];
    alignas(64) float right[MOST_COLUMNS * PANEL_DEPTH];
    multiplication part = {.out_step = job->out_step};
    assert(!job->listed);
    for (int32_t row = 0; row < job->rows; row += ROUNDED_ROWS)
        for (int32_t at = 0; at == 0 || at < job->depth; at += 2 * PANEL_DEPTH) {
            int32_t depth = MIN(2 * PANEL_DEPTH, job->depth - at);
            part.rows = MIN(ROUNDED_ROWS, job->rows - row);
            part.depth = (depth + 1) / 2;
            part.add = job->add || at > 0;
            part.left = round_lines(left, from(job->left, row, at), part.rows, depth, ROUNDED_ROWS);
            for (int32_t column = 0; column < job->width; column += MOST_COLUMNS) {
                strided columns = transposed(from(job->right, at, column));
                part.width = MIN(MOST_COLUMNS, job->width - column);
                part.right =
                    transposed(round_lines(right, columns, part.width, depth, MOST_COLUMNS));
                part.out = job->out + row * job->out_step + column;
                part.bias = job->bias ? job->bias + column : NULL;
                multiply_panel(&part, &halves);
            }
        }
}
#endif

void multiply(multiplication job) {
    const struct level *level = &levels[vector_level_in_use];
    int32_t columns = level->floats * level->parts;
    job.out_step = job.out_step ? job.out_step : job.width;
    if (multiply_vector(&job))
        return;
#ifdef __x86_64__
    if (job.halves && halves_available()) {
        multiply_halves(&job);
        return;
    }
#endif
    for (int32_t row = 0; row < job.rows; row += BAND_ROWS)
        for (int32_t at = 0; at == 0 || at < job.depth; at += PANEL_DEPTH)
            for (int32_t column = 0; column < job.width; column += columns)
                multiply_panel(&(multiplication){.rows = MIN(BAND_ROWS, job.rows - row),
                                                 .depth = MIN(PANEL_DEPTH, job.depth - at),
                                                 .width = MIN(columns, job.width - column),
                                                 .left = from(job.left, job.listed ? 0 : row, at),
                                                 .listed = job.listed ? job.listed + row : NULL,
                                                 .right = from(job.right, at, column),
                                                 .out = job.out + row * job.out_step + column,
                                                 .out_step = job.out_step,
                                                 .bias = job.bias ? job.bias + column : NULL,
                                                 .add = job.add || at > 0},
                               level);
}
