#include "filters/math/resize.h"

#include "filters/math/vector.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { COLOURS = 3 };

/* The pixels of a line that make one of the new line. */
typedef struct {
    int64_t first;
    int32_t count;
    float *weights; /* [count], which add up to 1 */
} taps;

/* [to]: a triangle around each new pixel's centre. */
static taps *taps_between(arena *memory, int32_t from, double spare, int32_t to) {
    double scale = (from - spare) / to;
    double reach = fmax(scale, 1);
    int64_t most = 2 * (int64_t)reach + 3;
    taps *all = NEW(memory, taps, to);
    float *weights = NEW(memory, float, most *to);
    for (int32_t at = 0; at < to; at++, weights += most) {
        double centre = (at + 0.5) * scale;
        int32_t first = MAX(0, (int32_t)(centre - reach + 0.5));
        int32_t count = MIN(from, (int32_t)(centre + reach + 0.5)) - first;
        double total = 0;
        for (int32_t tap = 0; tap < count; tap++) {
            weights[tap] = (float)fmax(0, 1 - fabs(first + tap + 0.5 - centre) / reach);
            total += weights[tap];
        }
        for (int32_t tap = 0; tap < count; tap++)
            weights[tap] /= (float)total;
        all[at] = (taps){first, count, weights};
    }
    return all;
}

/* Rows are mixed first: that is the larger job, and vector instructions suit it. */
INLINE void picture_resize_body(const picture *from, const picture *to) {
    SCRATCH(scratch);
    const taps *down = taps_between(scratch, from->height, from->spare_height, to->height);
    const taps *across = taps_between(scratch, from->width, from->spare_width, to->width);
    int64_t length = (int64_t)from->width * COLOURS;
    float *restrict line = NEW(scratch, float, length + LANES);
    uint8_t *out = to->pixels;
    for (const taps *row = down; row < down + to->height; row++) {
        memset(line, 0, (size_t)length * sizeof(float));
        for (int32_t tap = 0; tap < row->count; tap++) {
            const uint8_t *pixels = from->pixels + (row->first + tap) * length;
            float weight = row->weights[tap];
            for (int64_t at = 0; at < length; at++)
                line[at] += weight * (float)pixels[at];
        }
        for (const taps *column = across; column < across + to->width; column++) {
            lanes sums = {0}; /* of which the first three count */
            for (int32_t tap = 0; tap < column->count; tap++)
                sums += column->weights[tap] * LANES_AT(line + (column->first + tap) * COLOURS);
            for (int colour = 0; colour < COLOURS; colour++)
                *out++ = (uint8_t)MIN(sums[colour] + 0.5F, (float)UINT8_MAX);
        }
    }
}
KERNEL(void, picture_resize, (const picture *from, const picture *to), (from, to))
