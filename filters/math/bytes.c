#include "filters/math/bytes.h"

#include "filters/math/vector.h"

#include <endian.h>
#include <string.h>

enum { BLOCK = 64 };

/* The product lands the low bit of each of eight bytes in its own bit of the top byte. */
INLINE uint64_t pack_flags(const uint8_t *flags) {
    uint64_t word = 0;
    memcpy(&word, flags, sizeof word);
    return le64toh(word) * UINT64_C(0x0102040810204080) >> 56;
}

INLINE size_t bytes_mark_body(const char *text, size_t length, char one, char other,
                              uint64_t *marks) {
    size_t count = 0;
    for (size_t first = 0; first < length; first += BLOCK) {
        uint8_t flags[BLOCK];
#pragma omp simd
        for (int each = 0; each < BLOCK; each++) {
            char byte = text[first + each];
            flags[each] = (byte == '\n') | (byte == '\r') | (byte == one) | (byte == other);
        }
        uint64_t bits = 0;
        for (int each = 0; each < BLOCK; each += 8)
            bits |= pack_flags(flags + each) << each;
        marks[first / BLOCK] = bits;
        count += (size_t)__builtin_popcountll(bits);
    }
    return count;
}
KERNEL(size_t, bytes_mark, (const char *text, size_t length, char one, char other, uint64_t *marks),
       (text, length, one, other, marks))

INLINE uint8_t ends_line(const char *byte) {
    return (byte[0] == '\n') | ((byte[0] == '\r') & (byte[1] != '\n'));
}

INLINE int64_t bytes_count_lines_body(const char *text, size_t length) {
    enum { RUN = 3 * BLOCK }; /* short enough to count in a byte */
    int64_t count = 0;
    size_t first = 0;
    for (; first + RUN < length; first += RUN) {
        uint8_t in_run = 0;
        for (int each = 0; each < RUN; each++)
            in_run += ends_line(text + first + each);
        count += in_run;
    }
    for (; first + 1 < length; first++)
        count += ends_line(text + first);
    return count + (first < length && (text[first] == '\n' || text[first] == '\r'));
}
KERNEL(int64_t, bytes_count_lines, (const char *text, size_t length), (text, length))

INLINE bool bytes_are_plain_body(const char *text, size_t length) {
    uint8_t seen = 0;
    for (size_t each = 0; each < length; each++)
        seen |= (uint8_t)text[each] | (uint8_t)(text[each] - 1);
    return seen < 0x80;
}
KERNEL(bool, bytes_are_plain, (const char *text, size_t length), (text, length))
