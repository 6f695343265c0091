#include "filters/math/layers/bag.h"

#include "filters/math/strips.h"

enum { WIDE = 64, NARROW = 16 };

INLINE void bag_sum_body(bag self, const float *table, int32_t width, float *sums) {
    strips_sum((sum_terms){self.rows, self.weights, self.count}, table, width, width, SUMS_CONTINUE,
               sums);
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
