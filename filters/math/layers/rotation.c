#include "filters/math/layers/rotation.h"

#include "filters/math/floats.h"
#include "filters/math/multiply.h"
#include "filters/math/smooth.h"
#include "pipes/arena.h"

#include <string.h>

/* Each takes a small singular value up by half, so these reach one of 1e-6. */
enum { POLAR_STEPS = 40 };

/* Gauss and Jordan's inversion in place. The symmetric part of I - A is I, so it needs no pivots.
 */
INLINE void rotation_cayley_body(float *rotation, const float *free, int32_t size) {
    for (int64_t row = 0; row < size; row++)
        for (int64_t at = 0; at < size; at++)
            rotation[row * size + at] =
                (float)(row == at) - (free[row * size + at] - free[at * size + row]);
    for (int64_t step = 0; step < size; step++) {
        float *pivot = rotation + step * size;
        float scale = 1 / pivot[step];
        pivot[step] = 1;
        FOR_EACH (at, size)
            pivot[at] *= scale;
        for (float *row = rotation; row < rotation + (int64_t)size * size; row += size) {
            if (row == pivot)
                continue;
            float factor = row[step];
            FOR_EACH (at, size)
                row[at] -= factor * pivot[at];
            row[step] = -factor * scale;
        }
    }
    /* (I - A)^-1 (I + A) = 2 (I - A)^-1 - I */
    FOR_EACH (at, (int64_t)size * size)
        rotation[at] *= 2;
    for (int64_t row = 0; row < size; row++)
        rotation[row * size + row] -= 1;
}
KERNEL(void, rotation_cayley, (float *rotation, const float *free, int32_t size),
       (rotation, free, size))

static void product(float *out, strided left, strided right, int32_t size) {
    multiply((multiplication){size, size, size, left, right, .out = out});
}

/* With B = (rotation + I)', the gradient of A is B slopes B / 2. */
void rotation_cayley_slopes(float *out, const float *rotation, float *slopes, int32_t size,
                            float *room, bool add) {
    int64_t area = (int64_t)size * size;
    float *shifted = memcpy(room, rotation, area * sizeof(float));
    float *half = room + area;
    for (int64_t row = 0; row < size; row++)
        shifted[row * size + row] += 1;
    product(half, strided_columns(shifted, size), strided_rows(slopes, size), size);
    product(slopes, strided_rows(half, size), strided_columns(shifted, size), size);
    for (int64_t row = 0; row < size; row++)
        for (int64_t at = 0; at < size; at++)
            half[row * size + at] = slopes[row * size + at] - slopes[at * size + row];
    floats_scale(out, half, 0.5F, area, add);
}

/* The polar factor of the products, by Newton and Schulz's R = (3 R - R R' R) / 2. */
void rotation_between(float *rotation, const double *products, int32_t size) {
    SCRATCH(scratch);
    int64_t area = (int64_t)size * size;
    float *square = NEW(scratch, float, area);
    float *cube = NEW(scratch, float, area);
    double length = 0;
    for (int64_t at = 0; at < area; at++)
        length = hypot(length, products[at]);
    for (int64_t at = 0; at < area; at++)
        rotation[at] = length > 0 ? (float)(products[at] / length) : 0;
    for (int step = 0; step < POLAR_STEPS; step++) {
        product(square, strided_columns(rotation, size), strided_rows(rotation, size), size);
        product(cube, strided_rows(rotation, size), strided_rows(square, size), size);
        floats_blend(rotation, rotation, 1.5F, cube, -0.5F, area, false);
    }
}
