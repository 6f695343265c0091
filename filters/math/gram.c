/* Rows of ones that overlap much are multiplied as sets of bits, where the processor can count
 * bits in vectors. Both ways are exact for those, so the choice never shows. */

#include "filters/math/gram.h"

#include "filters/math/products.h"
#include "filters/math/vector.h"

#include <sys/param.h>

enum { WORD_BITS = 32, BAND = 64, ROWS = 4 };

#ifdef __x86_64__
#define FOR_BIT_COUNTS __attribute__((target("avx512f,avx512vpopcntdq")))
#define COUNTS_BITS                                                                                \
    (vector_level_in_use == LEVEL_AVX512 && __builtin_cpu_supports("avx512vpopcntdq"))
#else
#define FOR_BIT_COUNTS
#define COUNTS_BITS false
#endif

static int64_t words_in_row(const sparse *self) {
    return ((int64_t)self->columns + WORD_BITS - 1) / WORD_BITS;
}

static bool bits_are_quicker(const sparse *self, const sparse *transposed) {
    enum { WORDS_PER_ADDITION = 16 }; /* roughly what takes the same time */
    double additions = 0;
    for (int32_t row = 0; row < transposed->rows; row++)
        additions += (double)sparse_length(transposed, row) * sparse_length(transposed, row);
    int64_t words = words_in_row(self) * self->rows;
    return !self->values && COUNTS_BITS && words <= 2 * sparse_entries(self) &&
           (double)words * self->rows < WORDS_PER_ADDITION * additions;
}

/* Adds up, for ROWS rows of one band and every row of another, the bits that both have.
 * A band is [words, BAND]. */
FOR_BIT_COUNTS static void count_shared(const uint32_t *rows, const uint32_t *band, int64_t words,
                                        int32_t (*counts)[BAND]) {
    int32_t totals[ROWS][BAND] = {0};
    for (int64_t word = 0; word < words; word++) {
#pragma GCC unroll 4
        for (int row = 0; row < ROWS; row++) {
#pragma omp simd
            for (int at = 0; at < BAND; at++)
                totals[row][at] +=
                    __builtin_popcount(rows[word * BAND + row] & band[word * BAND + at]);
        }
    }
    memcpy(counts, totals, sizeof totals);
}

/* The square of the result where the bands from `top` and `left` meet. */
static void count_square(const uint32_t *bits, int64_t words, int64_t top, int64_t left,
                         int64_t size, float *gram) {
    int32_t counts[BAND][BAND];
    for (int row = 0; row < BAND; row += ROWS)
        count_shared(bits + top * words + row, bits + left * words, words, counts + row);
    for (int64_t row = 0; row < MIN(BAND, size - top); row++)
        for (int64_t at = 0; at < MIN(BAND, size - left); at++)
            gram[(top + row) * size + left + at] = (float)counts[row][at];
}

static void gram_by_bits(const sparse *self, float *gram) {
    SCRATCH(scratch);
    int64_t size = self->rows;
    int64_t words = words_in_row(self);
    uint32_t *bits = NEW(scratch, uint32_t, (size + BAND) * words); /* [bands, words, BAND] */
#pragma omp parallel for schedule(dynamic, BAND)
    for (int32_t row = 0; row < self->rows; row++) {
        uint32_t *own = bits + (row - row % BAND) * words + row % BAND;
        FOR_ENTRIES (at, self, row)
            own[(int64_t)self->indices[at] / WORD_BITS * BAND] |= 1U
                                                                  << self->indices[at] % WORD_BITS;
    }
#pragma omp parallel for schedule(dynamic)
    for (int64_t top = (size - 1) / BAND * BAND; top >= 0; top -= BAND)
        for (int64_t left = 0; left <= top; left += BAND)
            count_square(bits, words, top, left, size, gram);
}

static void gram_by_entries(const sparse *self, const sparse *transposed, float *gram) {
#pragma omp parallel
    {
        SCRATCH(own);
        /* Per row of `transposed`, how many entries this thread's rising `row` has passed. */
        int32_t *passed = NEW(own, int32_t, transposed->rows);
#pragma omp for schedule(monotonic : dynamic, 64)
        for (int32_t row = 0; row < self->rows; row++) {
            FOR_ENTRIES (at, self, row) {
                int32_t inner = self->indices[at];
                const int32_t *others = transposed->indices + transposed->starts[inner];
                while (others[passed[inner]] < row)
                    passed[inner]++;
                sparse_add_row(transposed, inner, ++passed[inner], sparse_value(self, at),
                               gram + (int64_t)row * self->rows);
            }
        }
    }
}

void sparse_gram(const sparse *self, const sparse *transposed, float *gram) {
    if (bits_are_quicker(self, transposed))
        gram_by_bits(self, gram);
    else
        gram_by_entries(self, transposed, gram);
}
