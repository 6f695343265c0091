#include "filters/math/trees/histogram.h"

#include "filters/math/vector.h"

INLINE void histogram_move_body(const tree_rows *self, int32_t first, int32_t end,
                                forest_split split, uint8_t added) {
    const uint8_t *codes = self->codes + (int64_t)split.input * self->count;
    uint8_t *leaves = self->leaves;
    uint8_t leaf = (uint8_t)split.leaf;
    uint8_t code = (uint8_t)split.code;
    uint8_t change = leaf ^ added;
#pragma omp simd
    for (int64_t row = first; row < end; row++)
        leaves[row] ^= change & -((leaves[row] == leaf) & (codes[row] >= code));
}
KERNEL(void, histogram_move,
       (const tree_rows *self, int32_t first, int32_t end, forest_split split, uint8_t added),
       (self, first, end, split, added))

/* The rows that count, packed. */
typedef struct {
    int32_t count;
    int32_t rows[HISTOGRAM_ROWS];
    totals *histograms[HISTOGRAM_ROWS];
    totals numbers[HISTOGRAM_ROWS];
} packed;

/* Several inputs at once, so that a run of rows with one code does not wait on one cell. */
INLINE void add_inputs(const tree_rows *self, const packed *from, int32_t first, int together) {
    const uint8_t *codes[together];
    int64_t width = self->width;
    for (int at = 0; at < together; at++)
        codes[at] = self->codes + (int64_t)(first + at) * self->count;
    for (int32_t entry = 0; entry < from->count; entry++) {
        totals *cells = from->histograms[entry] + first * width;
        totals numbers = from->numbers[entry];
        int64_t row = from->rows[entry];
        for (int at = 0; at < together; at++, cells += width)
            cells[codes[at][row]] += numbers;
    }
}

INLINE void histogram_add_body(const tree_rows *self, int32_t first, int32_t end,
                               const int32_t *of_leaf, totals *histograms) {
    packed from;
    int32_t count = 0;
    for (int32_t row = first; row < end; row++) {
        from.rows[count] = row;
        count += of_leaf[self->leaves[row]] != NO_HISTOGRAM;
    }
    from.count = count;
    int64_t cells = (int64_t)self->inputs * self->width;
    for (int32_t entry = 0; entry < count; entry++) {
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): `count` grows by one at most
        int32_t row = from.rows[entry];
        from.histograms[entry] = histograms + of_leaf[self->leaves[row]] * cells;
        from.numbers[entry] = (totals){self->labels[row], 1};
    }
    int32_t input = 0;
    for (; input + 4 <= self->inputs; input += 4)
        add_inputs(self, &from, input, 4);
    for (; input + 2 <= self->inputs; input += 2)
        add_inputs(self, &from, input, 2);
    if (input < self->inputs)
        add_inputs(self, &from, input, 1);
}
KERNEL(void, histogram_add,
       (const tree_rows *self, int32_t first, int32_t end, const int32_t *of_leaf,
        totals *histograms),
       (self, first, end, of_leaf, histograms))
