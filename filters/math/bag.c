#include "filters/math/bag.h"

#include "filters/math/smooth.h"

enum { WIDE = 64, NARROW = 16 };

/* When `span` is a constant, `held` stays in registers. */
INLINE void sum_span(bag self, const float *table, int64_t width, float *sums, int32_t span) {
    float held[WIDE];
    FOR_EACH (at, span)
        held[at] = sums[at];
    for (int32_t entry = 0; entry < self.count; entry++) {
        const float *row = table + self.rows[entry] * width;
        float weight = self.weights ? self.weights[entry] : 1;
        /* Or GCC would join two entries' turns into one loop, and leave that scalar. */
        __asm__ volatile("" : "+r"(row));
        FOR_EACH (at, span)
            held[at] += weight * row[at];
    }
    FOR_EACH (at, span)
        sums[at] = held[at];
}

INLINE void bag_sum_body(bag self, const float *table, int32_t width, float *sums) {
    int32_t at = 0;
    for (; at + WIDE <= width; at += WIDE)
        sum_span(self, table + at, width, sums + at, WIDE);
    for (; at + NARROW <= width; at += NARROW)
        sum_span(self, table + at, width, sums + at, NARROW);
    if (at < width)
        sum_span(self, table + at, width, sums + at, width % NARROW);
}
KERNEL(void, bag_sum, (bag self, const float *table, int32_t width, float *sums),
       (self, table, width, sums))

INLINE void scatter_span(bag self, float *table, const int32_t *places, int64_t width,
                         const float *vector, int32_t span) {
    float held[WIDE];
    FOR_EACH (at, span)
        held[at] = vector[at];
    for (int32_t entry = 0; entry < self.count; entry++) {
        float *row = table + (places ? places[self.rows[entry]] : self.rows[entry]) * width;
        float weight = self.weights ? self.weights[entry] : 1;
        FOR_EACH (at, span)
            row[at] += weight * held[at];
    }
}

INLINE void bag_scatter_body(bag self, float *table, const int32_t *places, int32_t width,
                             const float *vector) {
    int32_t at = 0;
    for (; at + WIDE <= width; at += WIDE)
        scatter_span(self, table + at, places, width, vector + at, WIDE);
    for (; at + NARROW <= width; at += NARROW)
        scatter_span(self, table + at, places, width, vector + at, NARROW);
    if (at < width)
        scatter_span(self, table + at, places, width, vector + at, width % NARROW);
}
KERNEL(void, bag_scatter,
       (bag self, float *table, const int32_t *places, int32_t width, const float *vector),
       (self, table, places, width, vector))
