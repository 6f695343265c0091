/* Where rows go in a plan. All marks here are per edge: [edge_count].
 *
 * A stage's output holds the rows of its input of the same name, or else of its first input. */
#pragma once

#include "tools/sluice/plan.h"

typedef struct {
    int stage;
    int port;
} stage_output;

static inline stage_output edge_source(const planned_edge *edge) {
    return (stage_output){edge->from_stage, edge->from_port};
}

static inline bool edge_leaves(const planned_edge *edge, stage_output source) {
    return edge->from_stage == source.stage && edge->from_port == source.port;
}

static inline const filter *filter_at(const plan *self, int position) {
    return self->stages[position].outline.filter;
}

static inline const char *name_at(const plan *self, int position) {
    return self->stages[position].outline.name;
}

/* Whether the stage makes a model from its inputs. */
bool stage_learns(const plan *self, int position);

/* Marks the edges by which rows come to an input, or to an output. */
void flow_mark_to_input(const plan *self, int position, int input, bool *marks);
void flow_mark_to_output(const plan *self, stage_output source, bool *marks);
/* The edges that depend on an output, short of those that hold a model. */
bool *flow_from(arena *memory, const plan *self, stage_output source);
/* Whether a marked edge leaves this output. */
bool flow_includes(const plan *self, const bool *marks, stage_output source);

/* A copy whose edges and options can be changed, and which can grow. */
plan *flow_copy(arena *memory, const plan *self);
/* Makes the readers of one output read another. */
void flow_redirect(plan *self, stage_output old, stage_output instead);
/* Drops the edges that redirection made into doubles. */
void flow_drop_doubles(plan *self);
