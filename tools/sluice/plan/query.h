/* Parts of a plan. marks: [stage_count] */
#pragma once

#include "tools/sluice/plan.h"

/* Where the stage stands, or -1. */
int plan_position(const plan *self, const char *stage_name);
/* Marks a stage and all that feed it, directly or not. */
void plan_mark_upstream(const plan *self, int position, bool *marks);
/* The same, in new marks. */
bool *plan_upstream(arena *memory, const plan *self, int position);
/* As plan_to_json, with only the marked stages. */
json_t *plan_part_to_json(arena *memory, const plan *self, const bool *marks);
/* A pipeline to run: one stage and all that feed it. */
json_t *plan_needed_by(arena *memory, const plan *self, int position);
