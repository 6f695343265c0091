/* From a user's liked places to the traveller that the network is shown. Training and scoring both
 * come through here, and a visit that is left out leaves no trace. */
#pragma once

#include "filters/math/random.h"
#include "filters/models/gnn/network.h"

/* A traveller while their arrays may still be changed. They last until the tape is reset. */
typedef struct {
    int32_t count;
    int32_t *items; /* [count] */
    matrix values;  /* [count, the width of the visits' features] */
    float *weights; /* [count] */
    float *profile; /* [the width of the travellers' features] */
    spot home;
} dossier;

/* Takes `most_visits` of items [count] at most, evenly at random, with what the model holds of
 * them and of the user. That may be NO_CODE; whatever is not held is missing. */
dossier dossier_open(const gnn_network *network, nn_tape *tape, int32_t user, const int32_t *items,
                     int32_t count, generator *draws);
/* Makes one column of the profile missing. */
void dossier_forget(dossier *self, const facts *known, int position);
/* Makes one visit's values and weight missing. */
void dossier_forget_visit(dossier *self, const facts *known, int32_t visit);

static inline traveller dossier_traveller(const dossier *self) {
    return (traveller){
        {self->count, self->items, self->values.values, self->weights, self->profile}, self->home};
}

/* The same for a query, where what it brings stands in for what the model holds. */
traveller traveller_asking(const gnn_network *network, nn_tape *tape, const queries *asked,
                           int32_t query, dictionary *items);
