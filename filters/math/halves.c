#include "filters/math/halves.h"

typedef union {
    uint32_t bits;
    float value;
} number;

void halves_widen(float *out, const uint16_t *halves, int64_t count) {
    enum { SIGN = 0x8000, EXPONENT = 0x7C00, SHIFT = 13, MORE_BIAS = (127 - 15) << 23 };
    for (int64_t at = 0; at < count; at++) {
        uint32_t size = halves[at] & (SIGN - 1);
        number wide = {(size << SHIFT) + (size >= EXPONENT ? 2 * MORE_BIAS : MORE_BIAS)};
        if (!(size & EXPONENT))
            wide.value = (float)size * 0x1p-24F;
        wide.bits |= (uint32_t)(halves[at] & SIGN) << 16;
        out[at] = wide.value;
    }
}

void brain_halves_widen(float *out, const uint16_t *halves, int64_t count) {
    for (int64_t at = 0; at < count; at++)
        out[at] = (number){(uint32_t)halves[at] << 16}.value;
}
