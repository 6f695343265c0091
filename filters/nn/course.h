/* One call of nn_train in progress, as loop.c and saving.c share it. */
#pragma once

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
    int shares;
    nn_tape **tapes; /* [shares] */
    double *losses;  /* [shares] */

    nn_standing now;
    float **best; /* [parameters]: their values at the best epoch */
    nn_point *points;
    int point_count;
    checkpoint kept;
    checksum identity; /* of all that the loop knows to decide its result */
} nn_course;

/* Adds a point, and reports it. */
void nn_course_plot(nn_course *self, nn_point point);
/* Copies the weights to `best`, or back. */
void nn_course_keep_best(nn_course *self, double judged);
void nn_course_restore_best(nn_course *self);

/* Takes the weights and the count of epochs from the file that the option `resume` names. */
status nn_course_start_from(nn_course *self, const char *path, bool *taken);
/* Goes on from the stage's own checkpoint, if there is a sound one. */
void nn_course_resume(nn_course *self);
void nn_course_save(nn_course *self);
/* Saves the best weights for the option `resume`, and gives a sentence on what became of them. */
const char *nn_course_rescue(nn_course *self);
