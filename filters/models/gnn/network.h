/* The whole network, for training and scoring alike.
 *
 *   visits -> a small graph -> the layers -> a summary of the traveller -> a query, and cue weights
 *
 * A place's score is the query times the place's vector, plus the cues of cues.h. */
#pragma once

#include "filters/models/gnn/facts.h"
#include "filters/models/gnn/layers.h"

enum { MOST_VISITS = 2000 };

typedef enum { OBJECTIVE_HIDDEN, OBJECTIVE_LABEL } gnn_objective;
typedef enum { HEAD_CLASSIFICATION, HEAD_REGRESSION } gnn_head;

/* The settings that scoring needs too. */
typedef struct {
    text_list layers;
    visit_graph_form graph;
    gnn_objective objective;
    gnn_head head;
    int64_t factors;
    int64_t most_visits;
} gnn_design;

typedef struct {
    gnn_design design;
    const facts *facts;
    nn_network *parameters;
    nn_parameter *places; /* [items, factors] */
    nn_layer attributes;  /* from a place's features to more of its vector; if it has any */
    gnn_layers layers;
    nn_layer query;
    nn_layer cues;           /* for OBJECTIVE_HIDDEN only */
    const int32_t *visitors; /* [items]: how many liked each, of those that it learns from */
} gnn_network;

/* Declares the parameters, and refuses a bad list of layers. It leaves `visitors` to the caller. */
status gnn_network_new(nn_network *parameters, const gnn_design *design, const facts *known,
                       gnn_network *made);

/* The paper's regression: the query is one number, the place's own as a share of them all. */
static inline bool gnn_predicts_numbers(const gnn_design *self) {
    return self->objective == OBJECTIVE_LABEL && self->head == HEAD_REGRESSION;
}

static inline float gnn_place_number(const gnn_network *self, int32_t item) {
    return (float)item / (float)self->places->rows;
}

/* Whether the place is one that training may ask for, and so has a vector of its own. A visit to a
 * place where nobody else went cannot be foreseen, but only learned by heart. */
static inline bool gnn_learns_place(const gnn_network *self, int32_t item) {
    return self->visitors[item] >= (self->design.objective == OBJECTIVE_HIDDEN ? 2 : 1);
}

/* Someone as the network is shown them. */
typedef struct {
    itinerary trip; /* always with a profile, if only of missing values */
    spot home;
} traveller;

/* A row for each traveller, or with `by_place` for each of their visits. It joins the mean of the
 * places' nodes (or the one node), the traveller's node in a star, and the profile. */
nn_value *gnn_summaries(const gnn_network *self, nn_tape *tape, const traveller *shown,
                        int32_t count, bool by_place);
/* [count, factors] */
nn_value *gnn_place_vectors(const gnn_network *self, nn_tape *tape, const int32_t *items,
                            int32_t count);
