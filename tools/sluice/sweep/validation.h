/* Turns a train-and-test pipeline into one that is judged on validation rows, and that the test
 * rows do not reach. Refuses a pipeline for which it cannot be sure of that. */
#pragma once

#include "tools/sluice/plan.h"

typedef struct {
    json_t *trial; /* a pipeline: the judge and what feeds it */
    json_t *final; /* the whole pipeline, trained on all that is not test */
    /* The stages that decide what is held out and how it is judged. Trials must agree in them. */
    json_t *terms;
    const char *words; /* where the validation rows come from */
} arrangement;

/* `share` is NaN for the split's own, or the usual one. */
status validation_arrange(arena *memory, const plan *written, int judge, double share,
                          arrangement *result);
