/* Choosing the rows to hold out.
 *
 * Every kind of split is the same act: line up a pool of rows by a key, such as the time or a
 * random number, and take from the end of the line. */
#pragma once

#include "filters/math/groups.h"

/* Where a row goes. */
enum {
    PART_NONE = 0,
    PART_TRAIN = 1,
    PART_VALIDATION = 2,
    PART_TEST = 4,
    PART_REPEAT = 8, /* held out for validation, but its pair is in the training rows */
};

typedef enum {
    AMOUNT_ROUNDED_UP,
    AMOUNT_UNBIASED, /* rounded up or down by lot, so that the share is right on average */
    AMOUNT_ONE,
} holdout_amount;

typedef struct {
    int64_t rows;
    groups pools;        /* each is split on its own, and keeps at least one training row */
    const int64_t *keys; /* [rows]; a row whose key is NO_INTEGER is never held out */
    /* [rows] or NULL: the first row of the unit that a row belongs to. Units are what is counted,
     * and each goes to one part whole. */
    const int32_t *leaders;
    bool together; /* equal keys go to one part; otherwise the later row is held out first */
    holdout_amount amount;
    uint64_t seed;
} holdout;

/* Moves a share of each pool's PART_TRAIN rows to `part`. parts: [rows] */
void holdout_share(const holdout *self, double share, uint8_t part, uint8_t *parts);

/* [rows]: each row's fold, dealt evenly within its pool; -1 where a pool has only one unit. */
int16_t *holdout_folds(arena *memory, const holdout *self, int folds, const uint8_t *parts);
