#include "filters/math/random.h"
#include "pipes/dictionary.h"

#include <criterion/criterion.h>

/* Words of NULs with at most one other byte differ only in a length or a single place. */
Test(dictionary_groups, codes_follow_first_appearance) {
    enum { COUNT = 5000, LONGEST = 20 };
    SCRATCH(scratch);
    generator draws = random_stream(4, 0);
    span *words = NEW(scratch, span, COUNT);
    for (int each = 0; each < COUNT; each++) {
        char *text = NEW(scratch, char, LONGEST);
        text[random_below(&draws, LONGEST)] = "a\xff"[each % 2];
        if (each % 50 != 7)
            words[each] = (span){text, random_below(&draws, LONGEST + 1)};
    }
    dictionary *coded = dictionary_new(scratch, "");
    int32_t *codes = NEW(scratch, int32_t, COUNT);
    dictionary_add_all(coded, words, COUNT, codes);

    span *seen = NEW(scratch, span, COUNT);
    int32_t count = 0;
    for (int each = 0; each < COUNT; each++) {
        if (!words[each].start) {
            cr_assert_eq(codes[each], NO_CODE);
            continue;
        }
        int32_t code = 0;
        while (code < count && !span_equal(seen[code], words[each]))
            code++;
        if (code == count)
            seen[count++] = words[each];
        cr_assert_eq(codes[each], code);
        cr_assert_eq(dictionary_find(coded, words[each]), code);
    }
    cr_assert_eq(coded->count, count);
}
