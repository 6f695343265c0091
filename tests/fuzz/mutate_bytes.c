/* Mutators for text and for frames, which get further than changes to single bytes do. */
#include "tests/fuzz/fuzz.h"

#include <ctype.h>

// clang-format off
static const char *const extremes[] = {
    "0", "-1", "1", "2", "255", "65536", "2147483647", "2147483648", "-2147483649",
    "9223372036854775807", "-9223372036854775808", "18446744073709551616", "253402300800",
    "0.5", "1e-320", "3e38", "-3e38", "1e308", "-1e308", "1e999", "nan", "inf",
    "null", "true", "[]", "{}", "[[]]", "\"\"", "\"\\u0000\"", "\"\\ud83d\\ude00\"", "",
    "0001-01-01", "9999-12-31T23:59:60.9999999-23:59", "\xEF\xBB\xBF", "\xC3", "\xEA\xB0\x80",
};
// clang-format on

static bool is_in_word(uint8_t byte) {
    return isalnum(byte) || byte == '.' || byte == '-' || byte == '_';
}

/* A word near some place, at times with its quotes. */
static span any_word(const uint8_t *data, size_t size) {
    size_t start = fuzz_below(size);
    while (start < size && !is_in_word(data[start]))
        start++;
    size_t end = start;
    while (start > 0 && is_in_word(data[start - 1]))
        start--;
    while (end < size && is_in_word(data[end]))
        end++;
    size_t quoted = start > 0 && end < size && data[start - 1] == '"' && data[end] == '"';
    quoted &= fuzz_below(2);
    return (span){(const char *)data + start - quoted, end - start + 2 * quoted};
}

/* `old` lies in `data`, and `fresh` may. */
static size_t replace(uint8_t *data, size_t size, size_t most, span old, span fresh) {
    SCRATCH(scratch);
    if (size - old.length + fresh.length > most)
        return size;
    const char *copy = text_from(scratch, fresh);
    uint8_t *place = data + (old.start - (const char *)data);
    memmove(place + fresh.length, place + old.length, size - (size_t)(place - data) - old.length);
    memcpy(place, copy, fresh.length);
    return size - old.length + fresh.length;
}

size_t mutate_text(uint8_t *data, size_t size, size_t most) {
    if (size == 0 || fuzz_below(2))
        return LLVMFuzzerMutate(data, size, most);
    span fresh =
        fuzz_below(3) ? span_of(extremes[fuzz_below(COUNT_OF(extremes))]) : any_word(data, size);
    return replace(data, size, most, any_word(data, size), fresh);
}

/* With its length. It is empty if there is none. */
static span any_frame(const uint8_t *data, size_t size) {
    span chosen = {(const char *)data, 0};
    uint32_t length;
    for (size_t at = 0, seen = 1; at + sizeof length <= size; at += sizeof length + length) {
        memcpy(&length, data + at, sizeof length);
        if (length > size - at - sizeof length)
            break;
        if (fuzz_below(seen++) == 0)
            chosen = (span){(const char *)data + at, sizeof length + length};
    }
    return chosen;
}

size_t mutate_frames(uint8_t *data, size_t size, size_t most) {
    enum { LENGTH = sizeof(uint32_t), GROWTH = 32 };
    static const uint64_t cells[] = {INT64_MAX,         INT64_MIN,          (uint64_t)INT64_MIN + 1,
                                     UINT64_MAX,        0x7FF0000000000000, 0x7FEFFFFFFFFFFFFF,
                                     0xFFEFFFFFFFFFFFFF};
    SCRATCH(scratch);
    span old = any_frame(data, size);
    if (old.length <= LENGTH + sizeof *cells || fuzz_below(16) == 0)
        return LLVMFuzzerMutate(data, size, most);
    if (fuzz_below(16) == 0)
        return replace(data, size, most, old, any_frame(data, size));
    uint32_t length = (uint32_t)old.length - LENGTH;
    uint8_t *fresh = memcpy(NEW(scratch, uint8_t, old.length + GROWTH), old.start, old.length);
    if (fuzz_below(3) == 0)
        memcpy(fresh + LENGTH + fuzz_below(length - sizeof *cells + 1),
               &cells[fuzz_below(COUNT_OF(cells))], sizeof *cells);
    else
        length =
            (uint32_t)LLVMFuzzerMutate(fresh + LENGTH, length, length + GROWTH * fuzz_below(2));
    memcpy(fresh, &length, LENGTH);
    return replace(data, size, most, old, (span){(const char *)fresh, LENGTH + length});
}
