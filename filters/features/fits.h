/* What the filters that fit something to vectors or text share: the ports `fitted`, by which a fit
 * goes to another stage of the same filter, or to a file and a later run. */
#pragma once

#include "filters/features/stream.h"

#define FITTED_INPUT(what)                                                                         \
    { "fitted", "fitted", what " to apply, in place of learning from `rows`", true }
#define FITTED_OUTPUT(what)                                                                        \
    { "fitted", "fitted", what ", for another such stage or write.fitted" }

typedef struct {
    parts *tree;
    parts *step; /* its branch for the fitted step */
    bool given;  /* on the input; otherwise `step` is to be filled */
} fit;

/* Refuses what another filter has fitted. */
status fit_begin(stage *self, fit *found);
/* The same, and reads the vectors of `rows` in the fit's layout. They are dealt to any ranks. */
status fit_begin_with_vectors(stage *self, fit *found, features *rows);
