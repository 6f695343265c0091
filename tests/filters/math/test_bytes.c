#include "filters/math/bytes.h"
#include "filters/math/random.h"
#include "filters/math/vector.h"

#include <criterion/criterion.h>
#include <string.h>

enum { LONGEST = 700 };

static void check_scans(const char *text, size_t length) {
    uint64_t marks[LONGEST / 64 + 1];
    size_t most = bytes_mark(text, length, ',', '\t', marks);
    size_t marked = 0;
    int64_t lines = 0;
    bool plain = true;
    for (size_t at = 0; at < length; at++) {
        bool wanted = text[at] && strchr("\r\n,\t", text[at]);
        cr_assert_eq(marks[at / 64] >> at % 64 & 1, wanted);
        marked += wanted;
        lines += text[at] == '\r' || (text[at] == '\n' && (at == 0 || text[at - 1] != '\r'));
        plain &= text[at] && (uint8_t)text[at] < 128;
    }
    cr_assert_geq(most, marked);
    cr_assert_eq(bytes_count_lines(text, length), lines);
    cr_assert_eq(bytes_are_plain(text, length), plain);
}

Test(bytes, scans_agree_with_plain_loops_at_every_level) {
    generator draws = random_stream(3, 0);
    for (int level = vector_level_in_use; level >= LEVEL_PLAIN; level--) {
        vector_level_in_use = level;
        for (size_t length = 0; length <= LONGEST; length += 7) {
            char text[LONGEST + BYTES_PADDING];
            for (size_t at = 0; at < sizeof text; at++)
                text[at] = "\r\n,\tab\x7f"[random_below(&draws, 7)];
            text[random_below(&draws, LONGEST)] = length % 2 ? '\0' : '\x80';
            check_scans(text, length);
        }
    }
}
