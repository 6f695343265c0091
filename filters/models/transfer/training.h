/* Trains both networks and X together. It first holds some users out, and stops when their target
 * ratings are predicted no better. From its best weights it then goes on briefly with everyone. */
#pragma once

#include "filters/models/transfer/examples.h"

typedef struct {
    const transfer_settings *with;
    transfer_examples examples;
    double range; /* of the target's ratings */
    uint64_t seed;
    const char *subject;       /* see nn_lesson */
    const float *average_user; /* of the target: their inputs */
    /* The share of the average user's squared error that X saves: on the held-out users, or on all
     * if too few are held out. At least 0. */
    double gain;
    int64_t epochs;      /* run so far */
    int64_t last_epochs; /* how long a last phase is */
} transfer_course;

status transfer_train(transfer_course *self, const dual_network *network);
/* After that: the last phase once more, on one cluster's examples alone. It may have none. */
status transfer_train_cluster(transfer_course *self, const dual_network *network, int32_t cluster);
