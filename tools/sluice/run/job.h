/* One run in progress, as the files of this folder share it. */
#pragma once

#include "tools/sluice/run/channel.h"
#include "tools/sluice/run/runner.h"

/* Stands for the item names that a stage saves beside its outputs; see pipes/glimpse.h. */
enum { NAMES_OUTPUT = MOST_PORTS };

typedef struct job job;
typedef struct task task;

typedef enum {
    MEMBER_AWAITED,   /* it has yet to join */
    MEMBER_CHECKING,  /* it is looking for what must be shared */
    MEMBER_COMPARING, /* its host's files with those that a cached result was made from */
    MEMBER_READY,
    MEMBER_RUNNING,
    MEMBER_ENDED,
} member_state;

/* One process of a stage. Number 0, the lead, has the stage's ports and files, and reports. */
typedef struct {
    job *job;
    task *task;
    int number;
    member_state state;
    curve_pair keys; /* of its TCP edges */
    const char *error;
    bool cut_off; /* the error is that of a link to another host */
    bool garbled; /* it sent an event that cannot be read */
    bool done;
    int silent_ticks;
    int searching_ticks; /* while it is checking or comparing */
    double cpu_seconds;
    json_int_t memory;

    /* If it is the runner's child: */
    process *process;
    integer_list listeners;

    /* If it has joined: */
    span route; /* on the control socket; empty once it is dismissed */
    const char *host;
    const char *address;        /* its own, in figures */
    const char *runner_address; /* by which it reached the runner */
    json_t *platform;           /* see recipe_platform */
    const char *identity;       /* of its program; see external_identify */
} member;

/* An edge between two members. */
typedef struct {
    member *from, *to;
    const char *address;
    int listener, port_number; /* of a TCP edge, at its receiver */
} wire;

struct task {
    const planned_stage *planned;
    const stage_place *place;
    int64_t threads;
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

    member *members; /* [place->members] */
    int members_done;
    curve_pair ticket;      /* the key with which they join */
    const char *to_call;    /* its ticket's path, until its engine is called */
    process *engine;        /* that starts them, while it runs */
    text_list engine_lines; /* what that has printed */
    bool inputs_changed;    /* on a member's own host */
    int64_t work_done, work_total, rows;
};

struct job {
    arena *memory;
    const plan *plan;
    run_settings with;
    task *tasks; /* [plan->stage_count] */
    layout layout;
    member *members; /* of all stages, in order */
    int member_count;
    wire *wires; /* first the plan's edges, then those between replicas and their leads */
    int wire_count;
    status outcome; /* of the first member that failed, and its message */
    const char *fault;
    bool stage_to_blame; /* it gave that message itself, and not about a link */
    janitor *janitor;
    const char *host; /* the runner's; NULL unless some members join */
    json_t *platform;
    void *control; /* the socket that members join; NULL if all are children */
    arena *control_memory;
    double invited;
    const char *marker;   /* a fresh folder in the current one, for other hosts to look for */
    const char *sockets;  /* a private folder on this host */
    const char *workshop; /* a private folder that all stages but those started by hand can reach */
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
};

static inline const char *task_name(const task *self) {
    return self->planned->outline.name;
}

static inline const filter *task_filter(const task *self) {
    return self->planned->outline.filter;
}

static inline bool task_uses(const task *self, int output) {
    return self->planned->outline.used[output] || self->captured[output];
}

static inline bool task_joins(const task *self) {
    return self->place->start != START_HERE;
}

/* Whether it can reach the run's folders and the cache. */
static inline bool task_shares_files(const task *self) {
    return self->place->start != START_BY_HAND;
}

static inline bool job_has(const job *self, stage_start start) {
    for (int i = 0; i < self->plan->stage_count; i++)
        if (self->tasks[i].place->start == start)
            return true;
    return false;
}

/* NULL in a run on one machine, and until it has joined. */
static inline const char *member_host(const member *self) {
    text_list planned = self->task->place->hosts;
    if (!self->host && planned.count)
        return planned.values[self->number];
    return task_joins(self->task) ? self->host : self->job->host;
}

static inline bool task_is_done(const task *self) {
    return self->members_done == self->place->members;
}

static inline bool task_is_running(const task *self) {
    for (int i = 0; i < self->place->members; i++)
        if (self->members[i].state == MEMBER_RUNNING)
            return true;
    return false;
}

/* Negative if the stage judges nothing. */
static inline int task_metrics_output(const task *self) {
    return port_of_type(task_filter(self)->outputs, "metrics");
}

static inline text_list task_paths(arena *memory, const task *self, option_kind kind) {
    return planned_paths(memory, self->planned, kind);
}

static inline bool task_is_writer(const job *self, const task *each) {
    return !port_count(task_filter(each)->outputs) ||
           task_paths(self->memory, each, KIND_OUTPUT).count;
}

static inline bool task_has_names(json_t *record) {
    return json_is_true(json_object_get(record, "has_names"));
}

/* inputs.c: the files that stages read. */

/* Any write or replacement changes the stamp. The caller owns it. */
json_t *input_stamp(const char *path, bool is_folder);
/* Likewise; it is null for what can be read only once. */
status input_checksum(const char *path, bool is_folder, json_t **result);
bool task_reads_folder(const task *reader, const char *path);
/* Its key in the job's `inputs`: the path, after "HOST:" if the file is on that host alone. */
const char *inputs_name(const job *self, const task *reader, const char *path);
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

void launch_prepare(job *self);
status launch_stages(job *self);
/* Asks all that still run to end, so that they do it side by side. */
void launch_stop(job *self);
/* Until all members that join are ready; and until all have ended. */
status watch_joining(job *self);
status watch_stages(job *self);
/* Such as "stage 'fit' (train.ials) rank 1 on node2". */
const char *member_title(const member *self);
/* A news_reader whose context is a member. */
void member_take_news(void *context, news kind, const char *text);
/* Unless `outcome` is OK, the run ends with it and the present error message. */
void member_fails(member *self, status outcome);
void stage_fails(task *self, status outcome);

/* wires.c */

void wires_lay(job *self);
/* How many ports a joining member must open, and its [descriptor, port] for each. */
int wires_count_listeners(const job *self, const member *own);
status wires_take_listeners(job *self, const member *own, json_t *listeners);
status wires_give_addresses(job *self);
/* What `sluice stage` makes its keyring of; NULL if the run has no TCP edges. */
json_t *wires_keyring(const job *self, const member *own);

/* control.c, invite.c and demands.c: members that join. */

/* Listens, and invites them. */
status control_open(job *self);
void control_attend(job *self);
/* Has its members call uses_change, and waits for them. One that finds a change sets its `why`. */
status control_compare_uses(task *whole, json_t *uses);
/* Fails if its connection is lost. */
status control_check(member *own);
/* For the message about a fault. An engine ends the rest of a stage when one member dies, so the
 * first that the runner misses need not be the first that went. */
const char *control_other_losses(const job *self);
/* It ends with this status and the present error message. Does nothing to a child. */
void control_dismiss(member *own, status outcome);
void control_close(job *self);

status invite_members(job *self, curve_key runner, int port_number);
/* For as many more stages as may be starting at once. */
status invite_call_engines(job *self);
/* A news_reader for an engine, whose context is its task. */
void invite_take_news(void *context, news kind, const char *text);
void invite_quote_engine(job *self, task *each);
/* Fails if it is too late to join. */
status invite_check(member *own);

/* Refuses stages that cannot run where they are placed. */
status demands_check_places(const job *self);
/* The same, and makes the job's marker. */
status demands_prepare(job *self);
/* For findings_gather, and what that found. */
json_t *demands_of(const job *self, const task *each);
status demands_take_findings(job *self, member *own, json_t *findings);

/* orders.c */

/* For process_start_stage. */
json_t *orders_of(const job *self, const member *own);
json_t *orders_environment(const task *own);
/* The saved stream of a captured output, once the stages have ended. */
const char *captured_stream(const job *self, const task *source, int output);

/* names.c */

void names_add_to_samples(job *self);

/* shapes.c */

/* `event` may be NULL. */
bool event_is_sound(json_t *event);

/* record.c */

/* Says whether it was news: a note that an earlier round gave, with whatever figures, is not. */
bool record_event(task *self, const char *kind, json_t *event);
/* Adds up what its members took. */
void record_costs(task *self);
json_t *record_of_run(const job *self);

/* reuse.c: which stages the cache can stand in for. */

status reuse_decide(job *self);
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
