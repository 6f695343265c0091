/* A fitted step: a change to some columns that is learned from one table and applied to any.
 *
 * What is learned goes straight into parts, and is applied from there, so a step that is saved
 * inside a model does exactly what it did in the pipeline. */
#pragma once

#include "pipes/option.h"
#include "pipes/parts.h"
#include "pipes/table.h"

typedef struct {
    /* Learns from `rows`. The names in `saved` are a stored format. */
    status (*fit)(const void *settings, const table *rows, parts *saved);
    /* The parts may come from any file, and must last as long as `memory`. */
    status (*load)(arena *memory, const parts *saved, void **step);
    /* Replaces columns of `rows` and leaves their old data untouched, so a view will do. New
     * dictionaries belong to the step. Adds the rows that had a value filled in to `filled`. */
    status (*apply)(void *step, table *rows, int64_t *filled);
} step_kind;

typedef enum { IMPUTE_MEDIAN, IMPUTE_MEAN, IMPUTE_MODE, IMPUTE_CONSTANT } impute_method;

typedef struct {
    text_list columns;
    impute_method method;
    const char *value; /* for IMPUTE_CONSTANT */
} imputer_settings;

/* Fills missing values. */
extern const step_kind imputer_step;

typedef enum { SCALE_STANDARD, SCALE_MIN_MAX, SCALE_ROBUST, SCALE_LOG } scale_method;

typedef struct {
    text_list columns;
    scale_method method;
} scaler_settings;

/* Brings numbers to a common scale. */
extern const step_kind scaler_step;

/* For the kinds of step. */

/* A value on the scale that starts at `centre`. A spread of 0 counts as 1. */
static inline double step_scaled(double value, double centre, double spread) {
    return (value - centre) / (spread == 0 ? 1 : spread);
}

/* Saves the names of the columns that a step changes; refuses none, or one named twice. */
status step_put_columns(parts *saved, const text_list *names);
status step_get_columns(arena *memory, const parts *saved, text_list *names);

/* A column's numbers, without the missing ones. */
typedef struct {
    int32_t count; /* at least 1 */
    double *values;
    double lowest;
    double highest;
    double mean;
} observations;

/* Refuses a column that is absent, has no values, or holds anything but finite numbers. */
status step_observe(arena *memory, const table *rows, const char *name, observations *found);
double step_deviation(const observations *self);
/* It leaves the values sorted. */
double step_median(observations *self);
