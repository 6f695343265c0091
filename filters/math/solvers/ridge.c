/* The system is A x = b, with A = diag(diagonal + penalty) + sum of weight_j y_j y_j', and b = sum
 * of target_j y_j. A is never formed, and its diagonal term is the preconditioner. */

#include "filters/math/solvers/ridge.h"

#include "filters/math/vector.h"

#include <math.h>

/* Of the first squared residual: below this, what is left is rounding. */
#define SETTLED 1e-12F

enum { BLOCK_ROWS = 64 };

typedef enum {
    RESIDUAL,  /* adds (weight_j (y_j . x) - target_j) y_j */
    PRODUCT,   /* adds weight_j (y_j . x) y_j */
    CURVATURE, /* adds nothing */
} sweep_kind;

/* LANES entries of a row. Past the row's end they have no weight and no target. */
typedef struct {
    const float *vectors[LANES];
    lanes weights;
    lanes targets;
} group;

INLINE void group_read(group *self, const ridge *problem, int64_t first, int64_t left) {
    const sparse *pairs = problem->pairs;
    lanes values = (lanes){0} + 1;
    lanes present = values;
    if (left >= LANES) {
        for (int lane = 0; lane < LANES; lane++)
            self->vectors[lane] = matrix_row(problem->known, pairs->indices[first + lane]);
        if (pairs->values)
            values = LANES_AT(pairs->values + first);
    } else {
        static const float edge[2 * LANES] = {1, 1, 1, 1, 1, 1, 1, 1};
        present = LANES_AT(edge + LANES - left);
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES; lane++) {
            int64_t entry = first + (lane < left ? lane : left - 1);
            self->vectors[lane] = matrix_row(problem->known, pairs->indices[entry]);
            if (pairs->values)
                values[lane] = pairs->values[entry];
        }
    }
    self->weights = (problem->weight.base + problem->weight.slope * values) * present;
    self->targets = (problem->target.base + problem->target.slope * values) * present;
}

/* Three rounds of these turn eight vectors into the vector of their eight totals. */
#define FOLD(left, right, low, high)                                                               \
    (__builtin_shufflevector(left, right, low) + __builtin_shufflevector(left, right, high))
#define EVEN_LANES 0, 2, 8, 10, 4, 6, 12, 14
#define ODD_LANES 1, 3, 9, 11, 5, 7, 13, 15
#define LOW_HALVES 0, 1, 2, 3, 8, 9, 10, 11
#define HIGH_HALVES 4, 5, 6, 7, 12, 13, 14, 15

INLINE void group_dots(const group *self, const float *x, int64_t width, lanes *dots) {
    lanes sums[LANES] = {0};
    for (int64_t at = 0; at < width; at += LANES)
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += LANES_AT(self->vectors[lane] + at) * LANES_AT(x + at);
    for (int64_t count = LANES / 2; count > 1; count /= 2)
        for (int64_t at = 0; at < count; at++)
            sums[at] = FOLD(sums[2 * at], sums[2 * at + 1], EVEN_LANES, ODD_LANES);
    *dots = FOLD(sums[0], sums[1], LOW_HALVES, HIGH_HALVES);
}

INLINE void group_add(const group *self, const lanes *shares, int64_t width, float *sum) {
    lanes share = *shares;
    for (int64_t at = 0; at < width; at += LANES) {
        lanes total = LANES_AT(sum + at);
        for (int lane = 0; lane < LANES; lane++)
            total += share[lane] * LANES_AT(self->vectors[lane] + at);
        LANES_AT(sum + at) = total;
    }
}

/* Fetches the vectors of a few entries that come soon, in this row or later ones. Every sweep takes
 * a share, so that the wait for memory overlaps with all of the arithmetic. */
INLINE void look_ahead(const ridge *self, int64_t needed, int64_t *fetched) {
    enum { NEAREST = 2 * LANES, FARTHEST = 8 * LANES, SHARE = 2 };
    int64_t until = *fetched < needed + FARTHEST ? *fetched + SHARE : *fetched;
    until = until > needed + NEAREST ? until : needed + NEAREST;
    until = until < sparse_entries(self->pairs) ? until : sparse_entries(self->pairs);
    for (int64_t at = *fetched; at < until; at++)
        vector_prefetch(matrix_row(self->known, self->pairs->indices[at]), self->known->width);
    *fetched = until;
}

/* Sets `sum` to A x, less b for a RESIDUAL. Returns x' A x, less 2 b' x for a RESIDUAL. */
INLINE float sweep(const ridge *self, int32_t row, sweep_kind kind, const float *diagonal,
                   const float *x, float *sum, int64_t *fetched) {
    int64_t width = self->known->width;
    lanes objective = {0};
    for (int64_t at = 0; at < width; at += LANES) {
        LANES_AT(sum + at) = LANES_AT(diagonal + at) * LANES_AT(x + at);
        objective += LANES_AT(sum + at) * LANES_AT(x + at);
    }
    int64_t end = self->pairs->starts[row + 1];
    for (int64_t first = self->pairs->starts[row]; first < end; first += LANES) {
        look_ahead(self, kind == RESIDUAL ? first : end, fetched);
        group entries;
        lanes dots;
        group_read(&entries, self, first, end - first);
        group_dots(&entries, x, width, &dots);
        lanes shares = entries.weights * dots;
        if (kind == RESIDUAL) {
            shares -= entries.targets;
            objective -= entries.targets * dots;
        }
        objective += shares * dots;
        if (kind != CURVATURE)
            group_add(&entries, &shares, width, sum);
    }
    return lanes_total(&objective);
}

/* to += scale * from */
INLINE void add_scaled(float *to, float scale, const float *from, int64_t width) {
    for (int64_t at = 0; at < width; at += LANES)
        LANES_AT(to + at) += scale * LANES_AT(from + at);
}

/* The sum of weights * values^2. */
INLINE float weighted_square(const float *weights, const float *values, int64_t width) {
    lanes sum = {0};
    for (int64_t at = 0; at < width; at += LANES)
        sum += LANES_AT(weights + at) * LANES_AT(values + at) * LANES_AT(values + at);
    return lanes_total(&sum);
}

INLINE float solve_row(const ridge *self, int32_t row, float penalty, float *x, int64_t *fetched) {
    int64_t width = self->known->width;
    _Alignas(64) float space[5 * WIDEST_RIDGE];
    float *diagonal = space;
    float *inverse = diagonal + width;
    float *gradient = inverse + width; /* A x - b */
    float *direction = gradient + width;
    float *product = direction + width; /* A direction */

    for (int64_t at = 0; at < width; at += LANES) {
        LANES_AT(diagonal + at) = LANES_AT(self->diagonal + at) + penalty;
        LANES_AT(inverse + at) = 1 / LANES_AT(diagonal + at);
        LANES_AT(direction + at) = (lanes){0};
    }
    if (self->held != NO_COLUMN)
        diagonal[self->held] = inverse[self->held] = 0;

    float objective = sweep(self, row, RESIDUAL, diagonal, x, gradient, fetched);
    float error = weighted_square(inverse, gradient, width);
    float enough = fmaxf(error * SETTLED, 1e-30F);
    float momentum = 0;
    for (int32_t step = 1; error > enough; step++) {
        for (int64_t at = 0; at < width; at += LANES)
            LANES_AT(direction + at) = momentum * LANES_AT(direction + at) -
                                       LANES_AT(inverse + at) * LANES_AT(gradient + at);
        /* The preconditioner is at most A, so `error` bounds what further steps could gain. */
        bool last = step >= self->steps || error < self->tolerance * fabsf(objective);
        float stride =
            error / (last ? sweep(self, row, CURVATURE, diagonal, direction, product, fetched)
                          : sweep(self, row, PRODUCT, diagonal, direction, product, fetched));
        add_scaled(x, stride, direction, width);
        objective -= stride * error;
        if (last)
            break;
        add_scaled(gradient, stride, product, width);
        float next_error = weighted_square(inverse, gradient, width);
        momentum = next_error / error;
        error = next_error;
    }
    return objective;
}

INLINE ridge_totals ridge_solve_body(const ridge *self, int32_t first, int32_t count, float *x) {
    int32_t width = self->known->width;
    int64_t fetched = self->pairs->starts[first];
    ridge_totals totals = {0};
    for (int32_t row = first; row < first + count; row++, x += width) {
        int32_t length = sparse_length(self->pairs, row);
        float penalty = self->l2 * (length > 1 ? powf((float)length, self->l2_exponent) : 1);
        if (row + 1 < first + count)
            vector_prefetch(x + width, width);
        totals.objective += solve_row(self, row, penalty, x, &fetched);
        float held = self->held == NO_COLUMN ? 0 : x[self->held];
        totals.penalty += penalty * (vector_dot(x, x, width) - held * held);
    }
    return totals;
}
KERNEL(ridge_totals, ridge_solve, (const ridge *self, int32_t first, int32_t count, float *x),
       (self, first, count, x))

ridge_totals ridge_solve_all(const ridge *self, matrix *unknown) {
    SCRATCH(scratch);
    int64_t blocks = ((int64_t)unknown->rows + BLOCK_ROWS - 1) / BLOCK_ROWS;
    ridge_totals *each = NEW(scratch, ridge_totals, blocks);
#pragma omp parallel for schedule(dynamic) if (blocks > 1)
    for (int64_t block = 0; block < blocks; block++) {
        int32_t first = (int32_t)(block * BLOCK_ROWS);
        int32_t count = unknown->rows - first < BLOCK_ROWS ? unknown->rows - first : BLOCK_ROWS;
        each[block] = ridge_solve(self, first, count, matrix_row(unknown, first));
    }
    ridge_totals totals = {0};
    for (int64_t block = 0; block < blocks; block++) {
        totals.objective += each[block].objective;
        totals.penalty += each[block].penalty;
    }
    return totals;
}
