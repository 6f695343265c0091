#include "filters/math/ordered_set.h"
#include "filters/math/random.h"

#include <criterion/criterion.h>

Test(ordered_set, gives_each_number_once_in_order_and_is_then_empty) {
    const int32_t limits[] = {1, 64, 65, 4096, 4097, 20000, 262144, 262145};
    generator draws = random_stream(3, 0);
    for (int trial = 0; trial < COUNT_OF(limits); trial++) {
        SCRATCH(scratch);
        int32_t limit = limits[trial];
        ordered_set set = ordered_set_new(scratch, limit);
        int32_t *found = NEW(scratch, int32_t, limit);
        for (int additions = 1000; additions > 0; additions /= 10) {
            bool *added = NEW(scratch, bool, limit);
            for (int at = 0; at < additions; at++) {
                uint64_t number = at ? random_below(&draws, (uint64_t)limit) : (uint64_t)limit - 1;
                added[number] = true;
                ordered_set_add(&set, (uint32_t)number);
            }
            int32_t count = ordered_set_drain(&set, found);
            int32_t expected = 0;
            for (int32_t number = 0; number < limit; number++)
                if (added[number])
                    cr_assert_eq(found[expected++], number);
            cr_assert_eq(count, expected);
        }
        cr_assert_eq(ordered_set_drain(&set, found), 0);
    }
}
