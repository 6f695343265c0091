/* What the network learns from a batch of travellers. */
#pragma once

#include "filters/models/gnn/network.h"
#include "filters/models/neural.h"

typedef struct {
    gnn_network network;
    const sparse *liked; /* [users, items]: the only visits that it may read */
    double hide;
    int32_t negatives;
} gnn_lesson;

/* About the most memory that training takes, if a batch holds the longest history. */
double gnn_lesson_bytes(const gnn_network *network, const sparse *liked,
                        const neural_settings *with);
/* The mean loss over the visits that the batch asks for. */
nn_value *gnn_lesson_loss(const gnn_lesson *self, nn_tape *tape, nn_batch *batch);
