/* One call of nn_train in progress, as loop.c, batch.c and saving.c share it. */
#pragma once

#include "filters/nn/exchange.h"
#include "filters/nn/loop.h"
#include "pipes/checkpoint.h"
#include "pipes/files.h"

/* All doubles, so that it is saved as one tensor. */
typedef struct {
    double epochs; /* finished */
    double steps;  /* finished in the next epoch */
    double optimizer_steps;
    double loss_sum;   /* over the examples of those steps */
    double first_loss; /* of the very first step */
    double has_best;
    double best_epoch;
    double best;   /* its validation figure; without validation, its loss */
    double waited; /* validations since then */
    double finished;
} nn_standing;

/* A point of a learning curve. */
typedef struct {
    double validated; /* or else it is the loss */
    double epoch;
    double value;
} nn_point;

typedef struct {
    arena *memory;
    const nn_lesson *lesson;
    const nn_settings *with;
    nn_optimizer *optimizer;
    int threads;
    team ranks;
    int shares; /* of a batch. They go to the ranks in turn; but if there is one, all take it. */
    int own_shares;
    nn_tape **tapes;       /* [own_shares] */
    double *losses;        /* [own_shares] */
    nn_exchange *exchange; /* NULL unless ranks take different shares */
    nn_tape *total;        /* then: the sum of all their gradients */

    nn_standing now;
    float **best; /* [parameters]: their values at the best epoch */
    nn_point *points;
    int point_count;
    checkpoint kept;
    checksum identity; /* of all that the loop knows to decide its result */
} nn_course;

typedef enum { FOR_ORDER, FOR_CALLER, FOR_STEPS } nn_purpose;
/* A seed of the epoch in progress. */
uint64_t nn_course_seed(const nn_course *self, nn_purpose purpose);

/* Makes the shares and their tapes. R ranks of T threads cut a batch as one process of R x T
 * threads does, and so make the same draws. */
void nn_course_share_out(nn_course *self);
/* Finds the gradient of the next batch in this order, and gives the sum of its losses. */
double nn_course_learn(nn_course *self, const permutation *order);
/* Uses that gradient up. */
void nn_course_step(nn_course *self);

/* Adds a point, and reports it. */
void nn_course_plot(nn_course *self, nn_point point);
/* Copies the weights to `best`, or back. */
void nn_course_keep_best(nn_course *self, double judged);
void nn_course_restore_best(nn_course *self);

/* Takes the weights and the count of epochs from the file that the option `resume` names. */
status nn_course_start_from(nn_course *self, const char *path, bool *taken);
/* Goes on from the stage's own checkpoint, if there is a sound one. */
void nn_course_resume(nn_course *self);
/* Gives every rank the lead's weights and standing; or also the rest of what a checkpoint holds. */
void nn_course_follow_weights(nn_course *self);
void nn_course_follow_all(nn_course *self);
void nn_course_save(nn_course *self);
/* Saves the best weights for the option `resume`, and gives a sentence on what became of them. */
const char *nn_course_rescue(nn_course *self);
