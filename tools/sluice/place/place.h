/* Where the stages of a plan run, and in how many processes. */
#pragma once

#include "tools/sluice/plan.h"

typedef struct placement placement;

typedef enum { ON_NOTHING = -1, ON_SLURM, ON_MPI } engine_kind;
extern const char *const place_engines[];

typedef struct {
    engine_kind on;
    const char *hostfile;
    const char *placement;
    bool sbatch;
} place_flags;

/* The flags of a command whose settings have `place_flags place`. */
#define OPTION_PLACE(of_kind, type, field, ...)                                                    \
    {                                                                                              \
        .name = #field, .kind = (of_kind), .offset = offsetof(type, place.field),                  \
        .settings_size = sizeof(type), __VA_ARGS__                                                 \
    }
#define OPTIONS_PLACE(type)                                                                        \
    OPTION_PLACE(KIND_CHOICE, type, on, .choices = place_engines,                                  \
                 .help = "the engine that starts the stages on other machines"),                   \
        OPTION_PLACE(KIND_INPUT, type, hostfile,                                                   \
                     .help = "with --on mpi, the hosts to use; by default, this machine"),         \
        OPTION_PLACE(KIND_INPUT, type, placement,                                                  \
                     .help =                                                                       \
                         "a YAML file of the stages' threads, memory, hosts, replicas and ranks")
#define OPTION_SBATCH(type)                                                                        \
    OPTION_PLACE(KIND_FLAG, type, sbatch, .fallback = "false",                                     \
                 .help = "with --on slurm, print a script for sbatch, and run nothing")

/* Call it before the pipeline is read. Gives NULL if no flag was given; the functions below take
 * that to mean that all stages run here. `threads` is --threads, or below 1. */
status place_open(arena *memory, place_flags flags, placement **result);
/* From now on it finds room for this many runs at once. */
void place_side_by_side(placement *self, int lanes);
/* The placement for one of those runs; `self` itself is the first's. */
const placement *place_lane(arena *memory, const placement *self, int lane);
/* From now on it also finds room for this plan, which runs in place of the others, and may go.
 * Refuses one that cannot be placed. */
status place_expect(placement *self, const plan *planned, int64_t threads);
/* Refuses a placement that does not suit the plan, or stages that cannot all run at once. */
status place_check(const placement *self, const plan *planned, int64_t threads);
/* The same, and then asks Slurm for an allocation if that is needed. It lasts as long as `self`. */
status place_acquire(placement *self, const plan *planned, int64_t threads);
/* Gives it back early. */
void place_release(placement *self);
/* For --sbatch. */
status place_print_script(const placement *self, const plan *planned, int64_t threads);

typedef enum { START_HERE, START_BY_ENGINE, START_BY_HAND } stage_start;

typedef struct {
    stage_start start;
    int64_t threads; /* below 1: one for each processor of its lead's host */
    int members;     /* at least 1 */
    bool ranked;     /* the members are MPI ranks, not replicas; an engine starts them */
    /* The words before "/path/to/sluice join TICKET STAGE" that start it for each member. */
    text_list launcher;
    const char *engine;    /* its name, for messages */
    text_list hosts;       /* [members]: where it starts each */
    text_list environment; /* NAME=VALUE, for the stage's processes */
    const char *host;      /* where to start it by hand, for the instructions; may be NULL */
} stage_place;

typedef struct {
    stage_place *stages; /* [stage_count] */
    /* At which other hosts reach the runner; NULL for its host name. If it is a number, the runner
     * listens there only. */
    const char *address;
    double patience;      /* seconds of silence that are a fault */
    double join_patience; /* seconds to wait for all members to join */
    int most_starting;    /* stages whose engine is called and that have yet to join; 0: any */
} layout;

/* Several replicas have a lead besides, which deals the work and merges the results. */
static inline int place_members(int replicas) {
    return replicas > 1 ? replicas + 1 : 1;
}

/* For each run. Its plan need not have all the stages that the placement names. */
status place_plan(arena *memory, const placement *self, const plan *planned, int64_t threads,
                  layout *result);
/* In `sluice join`: this process's number among those that its engine started. */
int place_member_number(void);

/* Appends names that end in NULL, and keeps a NULL after the list. `more` may be NULL. */
void words_add(arena *memory, text_list *words, const char *const *more);
