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

void baskets_read(baskets *self, int32_t row) {
    int32_t *sizes = self->back_at;
    memset(sizes, 0, (size_t)(self->oldest + 1) * sizeof *sizes);
    FOR_ENTRIES (at, self->taken, row)
        sizes[baskets_age(self, at)]++;
    self->row = row;
    self->count = 0;
    for (int32_t age = 1; age <= self->oldest; age++) {
        if (sizes[age] == 0)
            continue;
        self->list[self->count] = (basket){age, sizes[age]};
        self->back_at[age] = self->count++;
    }
}

int32_t diaries_oldest(const diaries *taken, int32_t today) {
    int32_t earliest = today - 1;
    for (int64_t at = 0; at < taken->starts[taken->users]; at++)
        earliest = MIN(earliest, taken->days[at]);
    return MIN(today - earliest, LONGEST_AGE);
}
