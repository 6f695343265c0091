/* A pipeline's `sweep` block, read and checked. docs/experiments.md describes it. */
#pragma once

#include "tools/sluice/plan/draft.h"

enum { MOST_TRIALS = 1000 };

typedef enum { METHOD_GRID, METHOD_RANDOM, METHOD_HALVING } sweep_method;
enum { GOAL_MAX, GOAL_MIN };
extern const char *const sweep_methods[];
extern const char *const sweep_goals[];

typedef struct {
    double min;
    double max;
    bool log;
    bool integer;
    int64_t steps;
} range;

/* What one option or param may be. */
typedef struct {
    node *name;
    const node *choices; /* a list; NULL for a range */
    const range *between;
} axis;

typedef struct {
    axis *axes;
    int count;
} space;

typedef struct {
    const char *option;
    double min;
    double max;
    int64_t factor;
} budget;

typedef struct {
    int method;
    const char *metric; /* without its stage; NULL for the usual one */
    int goal;           /* -1 to go by the metric's name */
    int64_t trials;     /* how many to draw at random; below 1 for the whole grid */
    int64_t replicas;   /* trials to run side by side */
    double validation;  /* NaN unless given */

    const char *stage; /* NULL for the usual one */
    space *spaces;     /* alternatives */
    int space_count;
    const budget *budget; /* NULL unless halving */
    node *budget_name;
    const node *written; /* with its params expanded */
} sweep_block;

status block_read(arena *memory, const draft *pipeline, sweep_block **result);
/* The value of a key, or the block if it has none: the place for a message. */
const node *block_place(const sweep_block *self, const char *key);

/* points.c */

/* The settings to try, without repeats: a list of maps, as draft_add_changes takes them. */
status block_points(arena *memory, const sweep_block *self, uint64_t seed, node **points);
/* Halving's budget at each rung: a rising list. */
node *block_budgets(arena *memory, const sweep_block *self);
