/* All that a filter needs: its descriptor, and the stage that runs it.
 *
 * The host calls `run` once per round. It owns the sockets, checks each table against the type
 * of its port (schemas/streams.json), and discards whatever input the filter leaves unread. */
#pragma once

#include "pipes/option.h"
#include "pipes/parts.h"
#include "pipes/report.h"
#include "pipes/table.h"

#include <stdio.h>

typedef struct stage stage;
typedef struct filter filter;

enum { MOST_PORTS = 16 };

typedef struct {
    const char *name;
    const char *type; /* a stream type */
    const char *help;
    bool optional; /* an input that may stay unconnected */
    bool several;  /* an input of parts that takes a list of sources; see stage_next_parts */
} port;

#define PORTS(...) ((const port[]){__VA_ARGS__, {0}})

/* A stage as it is planned, before anything runs. */
typedef struct outline {
    const char *name;
    const filter *filter;
    const void *settings;
    const struct outline *sources[MOST_PORTS]; /* per input: its first source, or NULL */
    bool used[MOST_PORTS];                     /* per output: whether any stage reads it */
} outline;

struct filter {
    const char *name;
    const char *summary;
    const char *details; /* for the reference: what a user must know beyond the options */
    const port *inputs;  /* `from: x` feeds the first; NULL for none */
    const port *outputs; /* `from: x` reads the first; NULL for none */
    const option *options;
    /* Refuses settings or wiring that cannot work. When a stage is started by hand, or in its
     * own process, it is called with no sources and no outputs in use. May be NULL. */
    status (*check)(const outline *self);
    /* Called as a run is planned. Where the options name something that may move, such as a current
     * version, it changes them to what that is now. May be NULL. */
    status (*pin)(json_t *options);
    status (*run)(stage *self);
    status (*finish)(stage *self); /* after the last round; may be NULL */
    const void *data;              /* for filters that share their callbacks */
    bool live;                     /* its result may change though no input did: never cached */
    bool external;                 /* another program, which may not give the same bytes twice */
    /* For a live filter: whether these settings leave it nothing live to read. May be NULL. */
    bool (*steady)(const void *settings);
    /* How replicas may divide its work; see sharing.h. NULL if they may not. */
    const struct sharing *sharing;
    /* Whether, so planned, it can train over MPI ranks. NULL if it never can. */
    bool (*takes_ranks)(const outline *self);
};

static inline bool outline_is_live(const outline *self) {
    return self->filter->live && !(self->filter->steady && self->filter->steady(self->settings));
}

/* Where `name` stands among the ports, or -1; and how many there are. `ports` may be NULL. */
int port_position(const port *ports, const char *name);
int port_count(const port *ports);
/* Where the first port of this type stands, or -1. */
int port_of_type(const port *ports, const char *type);

typedef enum { ROUND_SCORED, ROUND_WARM_UP, ROUND_FINAL } round_role;

typedef struct {
    const char *key; /* "" in a stream of one plain round */
    /* It trains on the times since .. cutoff), and predicts those in cutoff .. until). Any of the
     * three may be NO_INTEGER. */
    int64_t since;
    int64_t cutoff;
    int64_t until;
    round_role role;
} round_label;

/* A scored round without times. */
static inline round_label round_named(const char *key) {
    return (round_label){key, NO_INTEGER, NO_INTEGER, NO_INTEGER, ROUND_SCORED};
}

const filter *stage_filter(const stage *self);
const void *stage_settings(const stage *self);
json_t *stage_options(const stage *self);
/* The same for every stage of a run, so that swapping or renaming a stage changes no other. */
uint64_t stage_seed(const stage *self);
const round_label *stage_round(const stage *self);

/* Cleared after each round. */
arena *stage_arena(stage *self);
/* Lasts as long as the stage. */
arena *stage_lasting_arena(stage *self);
/* The same zeroed block on every call: what a filter keeps between rounds. */
void *stage_state(stage *self, size_t size);

/* Whether anything feeds this input, or reads this output. */
bool stage_has_input(const stage *self, const char *input);
bool stage_has_output(const stage *self, const char *output);

/* This round's rows, whole. They are the filter's to change, and last for the round. Text
 * dictionaries hold just the words that the rows use, in order of first appearance. */
status stage_read(stage *self, const char *input, table **rows);
/* This round's next batch, or NULL after the last. There is at least one, which may be empty.
 * A batch lasts until the next call; its dictionaries last for the round, and only grow. */
status stage_next(stage *self, const char *input, table **batch);
status stage_read_parts(stage *self, const char *input, parts **tree);

/* What one source of a port sent in this round. */
typedef struct {
    const char *name;  /* of the stage that sent it, or NULL if nobody has said */
    round_label round; /* its own: a plain one, if it serves every round */
    parts *tree;
} sent_parts;

/* The next source of a port that takes several, in the order written; after the last, `tree` is
 * NULL. The tree is put in `memory`, so that it can outlast the round without a copy. */
status stage_next_parts(stage *self, const char *input, arena *memory, sent_parts *sent);

/* Sends rows; call it any number of times with the same columns, and at least once per round,
 * if only with no rows. Any dictionaries will do. Does nothing if no stage reads the output. */
status stage_emit(stage *self, const char *output, const table *rows);
/* Once per round. Fails on a weight that is not finite. */
status stage_emit_parts(stage *self, const char *output, const parts *tree);
/* For a filter that makes rounds, such as k-fold: what it emits from now on belongs to `label`.
 * Refuses if the input already has rounds of its own. */
status stage_begin_round(stage *self, round_label label);

/* Opens a file to write. The host closes it, and it gets its name only if the stage succeeds. */
status stage_create(stage *self, const char *path, FILE **file);
