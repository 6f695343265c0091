/* The judge: the stage whose metrics a sweep or a comparison goes by. */
#pragma once

#include "pipes/cut.h"
#include "tools/sluice/plan.h"

/* Takes `wanted` or, if that is NULL, `quality` or the only one. `names` ends in NULL. */
status judge_choose(const char *const *names, const char *wanted, const char **chosen);
/* The same, among the stages that have an output of metrics. */
status judge_in_plan(const plan *self, const char *wanted, int *position);

/* Whether less of the metric is better. */
static inline bool metric_is_error(const char *name) {
    return same(name, "mae") || same(name, "rmse") || same(name, "inertia") ||
           text_starts_with(name, "miss@");
}

/* NDCG at the first cut, or RMSE, or the first of all. */
const char *metric_usual(json_t *metrics);
/* Refuses a name that is not among a stage's metrics, with a suggestion. */
status metric_require(json_t *metrics, const char *name);
/* A setting's value as a user would write it; "-" for null or none. */
const char *setting_text(arena *memory, json_t *value);
