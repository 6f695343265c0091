/* For a command that plans one pipeline in many ways. It is read only once, as a pipe can be. */
#pragma once

#include "tools/sluice/plan.h"
#include "tools/sluice/plan/draft.h"

/* The first halves of plan_load and plan_from_json. */
status draft_load(arena *memory, const char *path, text_list sets, draft *result);
status draft_from_json(arena *memory, json_t *pipeline, text_list sets, draft *result);
/* The second half, after `changes` as draft_add_changes takes them, unless that is NULL. */
status plan_from_draft(arena *memory, const draft *written, const node *changes, plan **result);
