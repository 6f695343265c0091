/* The first half of a round of train.stack: its inputs, checked for leaks and kept. */
#pragma once

#include "filters/models/stack/past.h"

typedef struct {
    text_list learners;
    text_list features;
    int64_t months;
    int64_t windows;
    int64_t rounds;
    int64_t refit;
    int64_t from_models;
    int64_t own;
    int64_t popular;
    int64_t examples;
    double negative_share;
    double variety;
    learner_settings learning;
} stack_settings;

/* Refuses a stack that would have no inputs or no candidates. */
status stack_check_sources(const stack_settings *with, bool has_models, bool has_attributes);

/* Fills the present round's shell and window, and labels earlier rounds from its rows. */
status stack_read_window(stage *self, past *earlier, stack_round *present);
/* Refuses a model that may have seen anything at or after the round's cut-off. */
status stack_read_models(stage *self, stack_round *present);
