/* One run in progress, as the files of this folder share it. */
#pragma once

#include "tools/sluice/run/janitor.h"
#include "tools/sluice/run/runner.h"

#include <sys/types.h>

/* Stands for the item names that a stage saves beside its outputs; see pipes/glimpse.h. */
enum { NAMES_OUTPUT = MOST_PORTS };

/* A pipe from a stage, read line by line. */
typedef struct {
    int descriptor; /* -1 once closed */
    char *buffer;
    size_t used;
} feed;

typedef struct {
    const planned_stage *planned;
    json_t *options;  /* what its process is given: the planned ones, unless it publishes */
    text_list staged; /* OPTION=PATH for each file it writes: where that waits until the end */
    json_t *record;   /* what it reported, now or when it was cached */
    /* Outputs that the runner itself reads at the end; set before the cache is consulted. */
    bool captured[MOST_PORTS];

    bool reused;       /* from the cache, so it gets no process */
    const char *why;   /* it runs */
    json_t *recipe;    /* all that decides its result; NULL if that cannot be known */
    const char *key;   /* the recipe's checksum */
    const char *batch; /* names its streams in the cache; NULL if they are not to be kept */
    bool settled; /* it finished from the inputs its key stands for, so later stages may be kept */

    pid_t process; /* 0 unless it is alive */
    feed events;
    feed output;
    const char *error;
    bool done;
    int silent_ticks;
    int64_t work_done, work_total, rows;
} task;

typedef struct {
    arena *memory;
    const plan *plan;
    run_settings with;
    task *tasks; /* [plan->stage_count] */
    janitor *janitor;
    const char *workshop; /* a private folder for sockets and options */
    json_t *inputs;       /* path -> checksum */
    json_t *stamps;       /* path -> what stat said before the checksum was taken */
    const char *cache;    /* its folder; NULL when off */
    const char *incoming; /* where stages write streams for the cache */
    struct staged_output *outputs;
    int output_count;
    struct publication *publications;
    int publication_count;
    double started;
    double last_shown;
    int lines_shown;
} job;

static inline const char *task_name(const task *self) {
    return self->planned->outline.name;
}

static inline const filter *task_filter(const task *self) {
    return self->planned->outline.filter;
}

static inline bool task_uses(const task *self, int output) {
    return self->planned->outline.used[output] || self->captured[output];
}

/* Negative if the stage judges nothing. */
static inline int task_metrics_output(const task *self) {
    return port_of_type(task_filter(self)->outputs, "metrics");
}

static inline text_list task_paths(arena *memory, const task *self, option_kind kind) {
    return planned_paths(memory, self->planned, kind);
}

static inline bool task_has_names(json_t *record) {
    return json_is_true(json_object_get(record, "has_names"));
}

/* inputs.c: the files that stages read. */

status inputs_take_checksums(job *self);
bool inputs_unchanged(const job *self, const task *reader);

/* outputs.c: files appear together, on success. */

/* Refuses outputs that clash or cannot be written, and points the stages at hidden folders. */
status outputs_prepare(job *self);
bool outputs_use_stdout(const job *self);
/* Makes a hidden folder on the file system of `folder`, which need not exist. It goes with the job.
 */
status outputs_hide_near(job *self, const char *folder, const char **hidden);
/* Adds the run's own files, and moves everything into place. */
status outputs_publish(job *self, json_t *record);

/* leftovers.c */

/* Lists in `record` the files of the folder's earlier runs that this one does not replace. */
void leftovers_record(const job *self, json_t *record);
void leftovers_mention(const job *self, json_t *record);

/* launch.c and watch.c: the processes. */

status launch_stages(job *self);
status watch_stages(job *self);
/* The saved stream of a captured output, once the stages have ended. */
const char *captured_stream(const job *self, const task *source, int output);

/* names.c */

void names_add_to_samples(job *self);

/* record.c */

/* Says whether it was news: a note that an earlier round gave, with whatever figures, is not. */
bool record_event(task *self, const char *kind, json_t *event);
json_t *record_of_run(const job *self);

/* reuse.c: which stages the cache can stand in for. */

void reuse_decide(job *self);
/* Where a reused stage's output lies, and where a running one's should go. */
const char *reuse_stream(const job *self, const task *source, int output);
/* Moves finished stages into the cache. */
void reuse_keep_finished(job *self);

/* display.c: standard error. */

void display_note(job *self, const task *from, const char *text);
/* A line that the stage itself printed; always shown. */
void display_output(job *self, task *from, const char *text);
void display_finished(job *self, const task *finished);
void display_progress(job *self);
void display_wipe(job *self);

/* summary.c: the tables at the end. */

void summary_print(const job *self, json_t *record);
