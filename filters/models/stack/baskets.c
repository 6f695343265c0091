#include "filters/models/stack/baskets.h"

#include <sys/param.h>

baskets baskets_new(arena *memory, const diaries *taken, int32_t today, int32_t oldest) {
    return (baskets){
        .taken = taken,
        .today = today,
        .oldest = oldest,
        .list = NEW(memory, basket, oldest + 1),
        .back_at = NEW(memory, int32_t, oldest + 1),
    };
}

/* Most users have few baskets, so the time does not follow the number of days. */
void baskets_read(baskets *self, int32_t row) {
    enum { WORD_BITS = 64 };
    int32_t *sizes = self->back_at;
    for (int32_t back = 0; back < self->count; back++)
        sizes[self->list[back].age] = 0;
    uint64_t ages[LONGEST_AGE / WORD_BITS + 1];
    int32_t words = self->oldest / WORD_BITS + 1;
    memset(ages, 0, (size_t)words * sizeof *ages);
    FOR_ENTRIES (at, self->taken, row) {
        int32_t age = baskets_age(self, at);
        if (sizes[age]++ == 0)
            ages[age / WORD_BITS] |= UINT64_C(1) << age % WORD_BITS;
    }
    self->row = row;
    self->count = 0;
    for (int32_t word = 0; word < words; word++) {
        for (uint64_t left = ages[word]; left != 0; left &= left - 1) {
            int32_t age = word * WORD_BITS + __builtin_ctzll(left);
            self->list[self->count] = (basket){age, sizes[age]};
            self->back_at[age] = self->count++;
        }
    }
}

int32_t diaries_oldest(const diaries *taken, int32_t today) {
    int32_t earliest = today - 1;
    for (int64_t at = 0; at < taken->starts[taken->users]; at++)
        earliest = MIN(earliest, taken->days[at]);
    return MIN(today - earliest, LONGEST_AGE);
}
