#include "filters/math/halves.h"

#include "filters/math/smooth.h"

void halves_widen(float *out, const uint16_t *halves, int64_t count) {
    enum { SIGN = 0x8000, EXPONENT = 0x7C00, SHIFT = 13, MORE_BIAS = (127 - 15) << 23 };
    for (int64_t at = 0; at < count; at++) {
        uint32_t size = halves[at] & (SIGN - 1);
        float_bits wide = {.bits =
                               (size << SHIFT) + (size >= EXPONENT ? 2 * MORE_BIAS : MORE_BIAS)};
        if (!(size & EXPONENT))
            wide.number = (float)size * 0x1p-24F;
        wide.bits |= (uint32_t)(halves[at] & SIGN) << 16;
        out[at] = wide.number;
    }
}

void brain_halves_widen(float *out, const uint16_t *halves, int64_t count) {
    for (int64_t at = 0; at < count; at++)
        out[at] = (float_bits){.bits = (uint32_t)halves[at] << 16}.number;
}

#ifdef __x86_64__
#include <immintrin.h>

enum { WIDE = 16 };

bool halves_available(void) {
    return vector_level_in_use == LEVEL_AVX512 && __builtin_cpu_supports("avx512bf16");
}

INLINE __mmask16 first_lanes(int64_t count) {
    return count >= WIDE ? 0xffff : count <= 0 ? 0 : (__mmask16)((1U << count) - 1);
}

FOR_HALVES INLINE __m512i rounded(const float *first, int64_t first_count, const float *second,
                                  int64_t second_count) {
    return (__m512i)_mm512_cvtne2ps_pbh(_mm512_maskz_loadu_ps(first_lanes(second_count), second),
                                        _mm512_maskz_loadu_ps(first_lanes(first_count), first));
}

FOR_HALVES void halves_along(float *out, int64_t out_step, const float *values, int64_t step,
                             int32_t rows, int32_t width) {
    for (int32_t row = 0; row < rows; row++, out += out_step, values += step) {
        int64_t at = 0;
        for (; at + 2 * WIDE <= width; at += 2 * WIDE)
            _mm512_storeu_si512(out + at / 2, rounded(values + at, WIDE, values + at + WIDE, WIDE));
        int64_t left = width - at;
        if (left > 0)
            _mm512_mask_storeu_epi32(out + at / 2, first_lanes((left + 1) / 2),
                                     rounded(values + at, left, values + at + WIDE, left - WIDE));
    }
}

FOR_HALVES void halves_down(float *out, int64_t out_step, const float *values, int64_t step,
                            int32_t rows, int32_t width) {
    const __v32hi zipped = {0, 16, 1, 17, 2,  18, 3,  19, 4,  20, 5,  21, 6,  22, 7,  23,
                            8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31};
    for (int32_t row = 0; row < rows; row += 2, out += out_step, values += 2 * step) {
        int64_t at = 0;
        for (; row + 1 < rows && at + WIDE <= width; at += WIDE) {
            __m512i both = rounded(values + at, WIDE, values + step + at, WIDE);
            _mm512_storeu_si512(out + at, _mm512_permutexvar_epi16((__m512i)zipped, both));
        }
        for (; at < width; at += WIDE) {
            int64_t left = width - at;
            __m512i both =
                rounded(values + at, left, values + step + at, row + 1 < rows ? left : 0);
            _mm512_mask_storeu_epi32(out + at, first_lanes(left),
                                     _mm512_permutexvar_epi16((__m512i)zipped, both));
        }
    }
}
#else
bool halves_available(void) {
    return false;
}
#endif
