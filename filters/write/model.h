/* What write.model shares: with filters that keep their model in a file, and with the runner,
 * which publishes versions. */
#pragma once

#include "pipes/filter.h"

typedef enum { PROMOTE_ALWAYS, PROMOTE_NO_WORSE, PROMOTE_NEVER } promotion;

typedef struct {
    const char *path;
    const char *folder;
    promotion promote;
    const char *judge;
    const char *metric;
    double tolerance;
    double least_data;
    bool accept_data;
} write_model_settings;

extern const filter write_model;

/* The folder of versions that a stage publishes into, or NULL. */
const char *publishing_folder(const outline *self);

#define SAVED_MODEL_PORTS                                                                          \
    PORTS({"model", "model", "the model to save"},                                                 \
          {"items", "items", "names and attributes to save with it, one row for each item",        \
           .optional = true},                                                                      \
          {"source_items", "items", "the same for the source of a cross-domain model",             \
           .optional = true})

/* For `run`: saves the inputs to `path` if this round is the only one, or the final one. It uses
 * the stage's state. */
status saved_model_write(stage *self, const char *path);
/* For `finish`: refuses if no round was saved. */
status saved_model_finish(stage *self);
/* Whether this round is the one to save. If none ever is, saved_model_finish refuses. */
bool saved_model_is_due(stage *self);
