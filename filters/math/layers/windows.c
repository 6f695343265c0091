#include "filters/math/layers/windows.h"

#include "filters/math/floats.h"
#include "filters/math/multiply.h"
#include "filters/math/vector.h"

#include <string.h>
#include <sys/param.h>

enum { COLOURS = 3, SIZE = 5, STRIDE = 2, LINE = SIZE * COLOURS, CORNERS = 4, NO_WINNER = CORNERS };
enum { CELLS = 16, COLUMNS = CORNERS * CELLS, MAPS = 96 }; /* that are taken at a time */

typedef int32_t marks __attribute__((vector_size(sizeof(lanes)), aligned(4), may_alias));

void windows_normalize(float *out, const uint8_t *pixels, int32_t side) {
    static const float means[] = {0.485F, 0.456F, 0.406F};
    static const float deviations[] = {0.229F, 0.224F, 0.225F};
    for (int64_t at = 0; at < (int64_t)side * side * COLOURS; at += COLOURS)
        for (int colour = 0; colour < COLOURS; colour++)
            out[at + colour] = (float)pixels[at + colour] * (1 / (255 * deviations[colour])) -
                               means[colour] / deviations[colour];
}

/* Where a window begins: one of the four of the pooled map's cell (y, x). */
INLINE int64_t window_at(int64_t side, int64_t y, int64_t x, int corner) {
    return ((2 * y + corner / 2) * side + 2 * x + corner % 2) * STRIDE * COLOURS;
}

/* patches: [CORNERS, CELLS, WINDOW] */
static void copy_windows(const windows *self, int32_t first, int32_t count, float *patches) {
    int32_t pooled = windows_pooled(self->side);
    for (int32_t cell = 0; cell < count; cell++)
        for (int corner = 0; corner < CORNERS; corner++) {
            const float *from = self->picture + window_at(self->side, (first + cell) / pooled,
                                                          (first + cell) % pooled, corner);
            float *to = patches + (int64_t)(corner * CELLS + cell) * WINDOW;
            for (int64_t line = 0; line < SIZE; line++)
                memcpy(to + line * LINE, from + line * self->side * COLOURS, LINE * sizeof(float));
        }
}

/* sums: [CORNERS, CELLS]. Of equals the first wins, as in PyTorch. */
INLINE void pool_cells(const float *restrict sums, float bias, float *restrict results,
                       uint8_t *restrict winners) {
    int32_t places[CELLS];
    for (int cell = 0; cell < CELLS; cell += LANES) {
        lanes most = LANES_AT(sums + cell);
        marks winner = {0};
#pragma GCC unroll 3
        for (int corner = 1; corner < CORNERS; corner++) {
            lanes sum = LANES_AT(sums + (int64_t)corner * CELLS + cell);
            marks above = sum > most;
            winner = (above & corner) | (~above & winner);
            most = (lanes)((above & (marks)sum) | (~above & (marks)most));
        }
        most += bias;
        marks dead = most <= 0;
        LANES_AT(results + cell) = (lanes)(~dead & (marks)most);
        *(marks *)(places + cell) = (dead & NO_WINNER) | (~dead & winner);
    }
#pragma omp simd
    for (int cell = 0; cell < CELLS; cell++)
        winners[cell] = (uint8_t)places[cell];
}

INLINE void windows_apply_body(const windows *self, const float *kernels, const float *bias,
                               float *results) {
    int32_t cells = windows_pooled(self->side) * windows_pooled(self->side);
    float patches[COLUMNS * WINDOW] = {0};
    float turned[WINDOW * COLUMNS];
    float sums[MAPS * COLUMNS];
    for (int32_t first = 0; first < cells; first += CELLS) {
        size_t count = (size_t)MIN(CELLS, cells - first);
        copy_windows(self, first, (int32_t)count, patches);
        floats_transpose(turned, COLUMNS, patches, WINDOW, COLUMNS, WINDOW);
        for (int64_t map = 0; map < self->maps; map++) {
            if (map % MAPS == 0)
                multiply((multiplication){(int32_t)MIN(MAPS, self->maps - map), WINDOW, COLUMNS,
                                          strided_rows(kernels + map * WINDOW, WINDOW),
                                          strided_rows(turned, COLUMNS), sums});
            float pooled[CELLS];
            uint8_t winners[CELLS];
            bool whole = count == CELLS;
            int64_t place = map * cells + first;
            pool_cells(sums + map % MAPS * COLUMNS, bias[map], whole ? results + place : pooled,
                       whole ? self->winners + place : winners);
            if (!whole) {
                memcpy(results + place, pooled, count * sizeof(float));
                memcpy(self->winners + place, winners, count);
            }
        }
    }
}
KERNEL(void, windows_apply,
       (const windows *self, const float *kernels, const float *bias, float *results),
       (self, kernels, bias, results))

/* Only the winning windows count. A line of one is 15 floats, and is read as 16. */
INLINE float map_slopes(const windows *self, const float *slopes, const uint8_t *winners,
                        float *kernel) {
    int32_t pooled = windows_pooled(self->side);
    int64_t step = (int64_t)self->side * COLOURS;
    const int64_t corners[] = {0, window_at(self->side, 0, 0, 1), window_at(self->side, 0, 0, 2),
                               window_at(self->side, 0, 0, 3), 0};
    static const float counts[] = {1, 1, 1, 1, 0};
    lanes sums[SIZE][2] = {0};
    float total = 0;
    for (int32_t y = 0; y < pooled; y++)
        for (int32_t x = 0; x < pooled; x++, slopes++, winners++) {
            float slope = *slopes * counts[*winners];
            const float *from = self->picture + window_at(self->side, y, x, 0) + corners[*winners];
            total += slope;
#pragma GCC unroll 5
            for (int line = 0; line < SIZE; line++) {
                sums[line][0] += slope * LANES_AT(from + line * step);
                sums[line][1] += slope * LANES_AT(from + line * step + LANES);
            }
        }
    float found[SIZE][2 * LANES];
#pragma GCC unroll 5
    for (int line = 0; line < SIZE; line++) {
        LANES_AT(found[line]) = sums[line][0];
        LANES_AT(found[line] + LANES) = sums[line][1];
    }
    for (int line = 0; kernel && line < SIZE; line++)
        for (int at = 0; at < LINE; at++)
            kernel[line * LINE + at] += found[line][at];
    return total;
}

INLINE void windows_slopes_body(const windows *self, const float *slopes, float *kernels,
                                float *bias) {
    int32_t cells = windows_pooled(self->side) * windows_pooled(self->side);
    for (int64_t map = 0; map < self->maps; map++) {
        float total = map_slopes(self, slopes + map * cells, self->winners + map * cells,
                                 kernels ? kernels + map * WINDOW : NULL);
        if (bias)
            bias[map] += total;
    }
}
KERNEL(void, windows_slopes,
       (const windows *self, const float *slopes, float *kernels, float *bias),
       (self, slopes, kernels, bias))
