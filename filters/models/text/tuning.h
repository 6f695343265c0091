/* Fine-tunes a judge on graded pairs. */
#pragma once

#include "filters/models/text/shelf.h"
#include "filters/models/text/texts.h"
#include "filters/nn/loop.h"

typedef enum { LOSS_POINTWISE, LOSS_PAIRWISE } tuning_loss;

typedef struct {
    const judge *network;
    const texts *texts;
    const sparse *grades;
    const float *offsets; /* [the grades' entries], in grades: added to each score; or NULL */
    shelf *shelf;         /* NULL if the lower part learns too */
    tuning_loss loss;
    double validation; /* the share of the requests to hold out */
    uint64_t seed;
} tuning;

status tuning_run(const tuning *self, const nn_settings *with);
