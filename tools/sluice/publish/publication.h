/* One stage's version in the making, as the files of this folder share it. */
#pragma once

#include "filters/versions/change.h"
#include "filters/write/model.h"
#include "tools/sluice/run/job.h"

/* The stages of a plan that `promote: no_worse` goes by. */
typedef struct {
    int writer;
    int trainer;
    int split;
    int judge;
} contest;

/* An output of this run that the rival reads. */
typedef struct {
    int stage, output;
    json_t *reader; /* its stage in the rival's pipeline, which lacks a path until the run ends */
} replay;

/* The current version's recipe, set between this run's split and this run's judge. */
typedef struct {
    json_t *pipeline;     /* NULL if it is this run's own recipe, or cannot be run */
    const char *obstacle; /* why it cannot be run, or NULL */
    replay *replays;
    int replay_count;
} rival;

typedef struct publication {
    task *writer;
    const write_model_settings *with;
    json_t *current; /* the record of the version that was current as the run began, or NULL */
    int64_t current_number;
    contest terms;
    rival rival;
    new_version added;
    const char *reason; /* why it is promoted, or is not; NULL where that needs no words */
} publication;

/* extent.c */

/* The summary of what a train stage learned from last. It is empty for a loaded model. */
json_t *extent_of(arena *memory, json_t *trainer_record);
/* Refuses data that looks cut off beside the current version's. */
status extent_check(const publication *self, json_t *data);

/* rival.c */

/* The stage whose model a publishing stage saves. */
int trainer_of(const plan *self, int writer);
status contest_find(const plan *self, int writer, contest *found);
rival rival_plan(arena *memory, const plan *self, contest terms, json_t *current);

/* review.c: runs the rival, and sets `added.promote`, `reason` and the record's "review". */
status review_decide(job *run, publication *self, json_t *record);
