/* Which part each row goes to, in one round of clean.split. */
#pragma once

#include "filters/clean/holdout.h"
#include "pipes/filter.h"

typedef enum {
    BY_RANDOM,
    BY_TIME,
    BY_CUTOFF,
    BY_LAST,
    BY_FOLDS,
    BY_USERS,
    BY_USER_FOLDS
} split_kind;
enum { TIES_TOGETHER, TIES_ROW };

typedef struct {
    int by;
    double test;
    double validation;
    const char *cutoff;
    const char *test_users;
    const char *encoding;
    int64_t folds;
    int ties;
    bool repeats;
    bool final;
} split_settings;

/* By split_kind; then NULL. */
extern const char *const split_kind_names[];

static inline bool uses_time(int by) {
    return by == BY_TIME || by == BY_CUTOFF || by == BY_LAST;
}

static inline bool makes_folds(int by) {
    return by == BY_FOLDS || by == BY_USER_FOLDS;
}

static inline bool moves_users(int by) {
    return by == BY_USERS || by == BY_USER_FOLDS;
}

typedef struct {
    split_settings with;
    table *rows;
    const column *users;
    const column *items;
    groups by_user;
    int32_t *pairs; /* [rows]: the first row with the same user and item */
    uint8_t *parts; /* [rows] */
    holdout rule;
    table *given; /* the test rows, if they came ready */
} partition;

status partition_parse_cutoff(const char *text, int64_t *time);

/* Reads the stage's inputs into a partition that has its settings, and settles `with.by`. Every
 * usable row starts as a training row. */
status partition_begin(stage *self, partition *job);
/* For a split without folds. */
status partition_hold_out_test(partition *job);
/* Once the test rows are marked: carves the validation rows from the rest, and sets aside the
 * held-out rows that repeat a training pair. */
void partition_finish(partition *job);
