/* What a stack remembers of the rounds so far, and no more of each than it may still need.
 *
 * A round is labelled by the training rows of later rounds, once they reach the end of the period
 * that it predicted. Test rows never come here, so nothing can leak from them. */
#pragma once

#include "filters/models/stack/lessons.h"
#include "pipes/filter.h"

/* A model that one round gave the stack. */
typedef struct {
    const char *name;
    period learned_from;
    const parts *tree;
} given_model;

/* One round. Its reader fills the shell, the window and the models. */
typedef struct {
    round_label label;
    bool is_too_early; /* to be described, as is every round before it: only its models matter */
    arena *memory;     /* of the shell and the window */
    model shell;
    diaries taken;       /* if the stack needs them */
    parts *window;       /* for inputs_put_window */
    arena *model_memory; /* later rounds may read the models after the window has gone */
    given_model *models;
    int model_count;
} stack_round;

typedef struct {
    int64_t windows; /* whose base models describe a round: its own, and those before */
    int64_t rounds;  /* the most to learn from */
    sampling examples;
} past_rules;

typedef struct past past;

past *past_new(arena *memory, past_rules rules);

/* Says what a stack needs in place of rows without timed rounds. */
status past_refuse_plain_rows(void);
/* Starts the present round, which lasts until the next one starts. Refuses a label without times,
 * and a cut-off that is not later than the last. */
status past_begin(past *self, const round_label *label, stack_round **present);
/* Labels earlier rounds from the present one's purchases, numbered as in its shell. */
void past_label(past *self, const events *purchases);
/* Turns labelled rounds into their examples, which take far less room. The latest is left as it is,
 * since a stack that learns from one round may never need it. */
status past_lighten(past *self);

/* Stores the present round's inputs, without copying. Refuses if there have been too few rounds. */
status past_put_inputs(const past *self, parts *weights);
/* The examples of the latest labelled rounds that have these inputs, valid until the next call of
 * any function here. Describes rounds that it has not yet, and refuses if there are none. */
status past_examples(past *self, text_list inputs, examples *found);
