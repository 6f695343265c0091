#include "filters/clean/holdout.h"

#include "filters/math/random.h"
#include "filters/math/sort.h"

#include <math.h>
#include <sys/param.h>

/* Sorts a pool's training units into `line`, and returns how many there are.
 * line: [2 * pools.largest] */
static int32_t line_up(const holdout *self, int32_t pool, const uint8_t *parts, keyed_row *line) {
    int32_t count = 0;
    for (int32_t at = self->pools.starts[pool]; at < self->pools.starts[pool + 1]; at++) {
        int32_t row = self->pools.rows[at];
        if (parts[row] == PART_TRAIN && (!self->leaders || self->leaders[row] == row))
            line[count++] = (keyed_row){self->keys[row], row};
    }
    sort_rows(line, line + count, count);
    return count;
}

/* Draws for a pool that depend on its keys, and so not on where it stands in the table. */
static generator pool_draws(const holdout *self, const keyed_row *line, uint8_t part) {
    return random_stream(self->seed + part, (uint64_t)line[0].key);
}

static int32_t units_wanted(const holdout *self, const keyed_row *line, int32_t count, double share,
                            uint8_t part) {
    if (self->amount == AMOUNT_ONE)
        return 1;
    /* 0.28 * 25 comes out a little above 7, and must not become 8. */
    if (self->amount == AMOUNT_ROUNDED_UP)
        return (int32_t)ceil(share * count * (1 - 1e-14));
    generator draws = pool_draws(self, line, part);
    return (int32_t)(share * count + random_uniform(&draws));
}

/* Where in the line the held-out units begin. */
static int32_t find_cut(const holdout *self, const keyed_row *line, int32_t count, int32_t wanted) {
    int32_t earliest = 1;
    while (earliest < count && (line[earliest].key == NO_INTEGER ||
                                (self->together && line[earliest].key == line[0].key)))
        earliest++;
    int32_t cut = MAX(count - wanted, earliest);
    while (self->together && cut < count && line[cut - 1].key == line[cut].key)
        cut--;
    return cut;
}

void holdout_share(const holdout *self, double share, uint8_t part, uint8_t *parts) {
    if (share == 0)
        return;
    SCRATCH(scratch);
    keyed_row *line = NEW(scratch, keyed_row, 2 * (int64_t)self->pools.largest);
    for (int32_t pool = 0; pool < self->pools.count; pool++) {
        int32_t count = line_up(self, pool, parts, line);
        if (count < 2)
            continue;
        int32_t wanted = units_wanted(self, line, count, share, part);
        for (int32_t at = find_cut(self, line, count, wanted); at < count; at++)
            parts[line[at].row] = part;
    }
    for (int64_t row = 0; self->leaders && row < self->rows; row++)
        if (parts[row] == PART_TRAIN)
            parts[row] = parts[self->leaders[row]];
}

int16_t *holdout_folds(arena *memory, const holdout *self, int folds, const uint8_t *parts) {
    SCRATCH(scratch);
    keyed_row *line = NEW(scratch, keyed_row, 2 * (int64_t)self->pools.largest);
    int16_t *fold_of = NEW(memory, int16_t, self->rows);
    /* The deal carries on from pool to pool, so the folds differ by one unit at most. */
    int32_t dealt = 0;
    for (int32_t pool = 0; pool < self->pools.count; pool++) {
        int32_t count = line_up(self, pool, parts, line);
        for (int32_t at = 0; at < count; at++)
            fold_of[line[at].row] = (int16_t)(count > 1 ? dealt++ % folds : -1);
    }
    for (int64_t row = 0; row < self->rows; row++) {
        if (parts[row] != PART_TRAIN)
            fold_of[row] = -1;
        else if (self->leaders)
            fold_of[row] = fold_of[self->leaders[row]];
    }
    return fold_of;
}
