/* A placement file with the flags beside it, as the files of this folder share it. */
#pragma once

#include "tools/sluice/place/place.h"
#include "tools/sluice/plan/node.h"

#include <sys/types.h>

/* What the file says of one stage, over its `defaults`. Numbers below 1 were not given. */
typedef struct {
    const node *name;
    const node *written; /* the stage's own keys; NULL for the defaults */
    int64_t threads;
    const char *memory;
    double bytes; /* the same */
    text_list hosts;
    const node *host_place; /* where those are written */
    int64_t replicas;
    int64_t ranks;
    const char *by_hand; /* as written: a flag or a host */
    bool is_by_hand;
    const char *hand_host; /* NULL unless it is a host */
    bool here;
    text_list srun_flags;
    text_list mpirun_flags;
} wish;

typedef struct {
    const char *partition;
    const char *account;
    const char *time;
    const char *gpus;
    int64_t nodes;
    text_list flags;
} slurm_wish;

typedef struct {
    const char *address;
    double patience;
    double join_patience;
    const char *python;
    text_map environment;
} run_wish;

/* A host that an engine may use. Its sizes are 0 where they are unknown. */
typedef struct {
    const char *name;
    int64_t processors;
    double bytes;
} machine;

typedef struct {
    const char *title; /* for messages: "the allocation" */
    machine *machines;
    int count;
    bool crowdable; /* threads may outnumber the processors, as they may without an engine */
} pool;

/* What an engine must find room for: one stage. */
typedef struct {
    const wish *wish;
    const char *name;
    int position; /* in the plan */
    int lane;
    int workers; /* its members but for the lead of replicas, which needs no room */
    int64_t threads;
    bool reserves; /* its processors, rather than sharing a host's with other stages */
    int *machines; /* [workers]: where each goes, by position in the pool, ascending */
} demand;

typedef struct {
    demand *stages;
    int count;
} demands;

struct placement {
    arena *memory;
    place_flags flags;
    const run_wish *run;
    const slurm_wish *slurm;
    const wish *defaults;
    const wish **stages;
    int stage_count;
    text_list environment; /* NAME=VALUE, for the stages that an engine starts */
    arena *allocation;     /* holds one that was asked for */
    pool hosts;            /* empty until they are known */
    int lanes, lane;       /* see place_side_by_side; both may be 0 */
    demands expected;      /* enough for any one plan that place_expect was given */
};

/* file.c */

/* Without a file, gives the defaults. */
status placement_read(placement *self);
const wish *placement_wish(const placement *self, const char *stage_name);
/* Whether the stage itself has this key, and not from `defaults`; then its value. */
const node *wish_own(const wish *self, const char *key);

/* fit.c */

/* Gives each worker a machine, so that all fit at once; or says what does not fit. */
status fit_all(arena *memory, const pool *hosts, demands wanted);
/* Widens `all`, so that room for it is room for `other` too. */
void fit_cover(arena *memory, demands *all, demands other);
/* What the workers that were put on one machine reserve there. */
machine fit_load(demands wanted, int position);
/* A stage's threads if it names none: an equal share of each host for each of its workers. */
int64_t fit_threads(const pool *hosts, const demand *placed);
/* Where a host stands in the pool, or -1. */
int pool_position(const pool *self, const char *name);

/* slurm.c and mpi.c. A launcher is made once the place has its hosts. */

status slurm_read_allocation(arena *memory, pool *result);
/* The flags that ask salloc or sbatch for enough. */
status slurm_request(arena *memory, const placement *self, const char *job_name, demands wanted,
                     text_list *flags);
void slurm_launcher(arena *memory, const demand *placed, stage_place *place);
status mpi_read_hosts(arena *memory, const char *hostfile, pool *result);
/* It waits `delay` seconds before it logs in. */
void mpi_launcher(arena *memory, const demand *placed, int delay, stage_place *place);

/* allocation.c */

/* Waits for Slurm to grant it, and puts it in the environment as salloc would. It is given back
 * with the arena, or when the process ends in any way. */
status allocation_hold(arena *memory, text_list flags);

/* sbatch.c */

/* Prints a script that runs this very command, without --sbatch. */
status sbatch_print(arena *memory, text_list flags);

/* helper.c: the engines' own programs. */

typedef struct {
    pid_t process;
    int input;    /* to its standard input */
    FILE *output; /* its standard output and error */
} helper;

/* Refuses if the program is not on the PATH; `package` is Debian's name for what has it. */
status helper_require(const char *program, const char *package);
/* `words` ends in NULL. It gets SIGHUP if this process dies. */
status helper_start(const char *const *words, helper *result);
/* The next line without its end, or NULL. */
const char *helper_line(arena *memory, helper *self);
/* Closes its input, waits a few seconds at most for its end, and says whether it succeeded. */
bool helper_finish(helper *self);
/* All that a program prints, by line. If it fails, its last line is the message. */
status helper_ask(arena *memory, const char *const *words, text_list *lines);
