/* All that decides a stage's result, as JSON. Its checksum is the stage's key in the cache. */
#pragma once

#include "tools/sluice/run/job.h"

/* The build, the processor and the maths library, on which the last bits of a result depend. */
json_t *recipe_platform(arena *memory);
/* That of the runner's host. */
json_t *job_platform(job *self);
/* The program that a stage runs, as its filter or perhaps to score its model; or NULL. */
const char *task_program(const task *self);
/* NULL, with the reason in the task's `why`, if the result cannot be known in advance. */
json_t *recipe_of(job *self, task *each);
/* In words, the first thing that differs. */
const char *recipe_change(const job *self, const task *each, json_t *before);
