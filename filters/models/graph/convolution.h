/* What lightgcn and ngcf share. Each node of the user-item graph has a learned vector, layer 0.
 * Each further layer is made from what the node receives from its neighbours' layer before, and
 * a score is the dot product of two nodes' combined layers. */
#pragma once

#include "filters/models/factors.h"
#include "filters/models/graph/adjacency.h"
#include "filters/models/graph/objective.h"

enum { MOST_LAYERS = NN_MOST_INPUTS - 1 };

typedef enum { SCHEDULE_LINEAR, SCHEDULE_CONSTANT } rate_schedule;
/* "linear", "constant", NULL */
extern const char *const rate_schedule_names[];

typedef struct {
    neural_settings shared;
    int64_t factors;
    int64_t layers;
    objective_kind loss;
    double temperature;
    double popularity;
    rate_schedule schedule;
    normalization normalization;
    bool extra_edges;
    double node_dropout;
    double message_dropout;
} convolution_settings;

#define CONVOLUTION_OPTIONS(width, prior, held_out)                                                \
    OPTION_FACTORS(convolution_settings, width),                                                   \
        OPTION_INT(convolution_settings, layers, 3, .min = 1, .max = MOST_LAYERS,                  \
                   .help = "how many edges away a node's messages reach"),                         \
        OPTION_CHOICE(convolution_settings, loss, "softmax", .choices = objective_names,           \
                      .help = "sampled softmax over cosines, or bpr as the papers have it, which " \
                              "takes many more epochs"),                                           \
        OPTION_REAL(convolution_settings, temperature, UNSET, .min = 0.01,                         \
                    .help =                                                                        \
                        "what softmax divides the cosines by; unset, it is lower for a larger "    \
                        "catalogue"),                                                              \
        OPTION_REAL(convolution_settings, popularity, prior, .max = 2,                             \
                    .help = "softmax adds this times log(1 + an item's users) to its score, so "   \
                            "that the vectors need not learn it"),                                 \
        NEURAL_OPTIONS(convolution_settings, UNSET, UNSET, UNSET, 5, UNSET, held_out),             \
        NN_OPTION_L2(convolution_settings, shared.loop, UNSET,                                     \
                     "penalty on half the squared length of each example's vectors in layer 0"),   \
        OPTION_CHOICE(convolution_settings, schedule, "linear", .choices = rate_schedule_names,    \
                      .help = "whether the learning rate falls to 0 over the epochs"),             \
        OPTION_CHOICE(convolution_settings, normalization, "symmetric",                            \
                      .choices = normalization_names,                                              \
                      .help = "divide a message by the square roots of the degrees at both ends, " \
                              "or by the receiver's degree"),                                      \
        OPTION_FLAG(convolution_settings, extra_edges, false,                                      \
                    .help = "keep the edges of `graph` that are no liked pair of `rows`, such as " \
                            "views beside purchases"),                                             \
        OPTION_REAL(convolution_settings, node_dropout, 0, .max = 0.9,                             \
                    .help = "share of the nodes that send nothing in a training step")

extern const port convolution_inputs[];

/* What stands for the settings that are unset. */
typedef struct {
    double learning_rate;
    double l2;
    int64_t negatives;
    int64_t steps_per_epoch; /* which sets the batch, since a step costs as much as the graph is
                                large */
    int64_t epochs;
} convolution_defaults;

/* What sets one model apart. */
typedef struct {
    const model_kind *kind;
    /* Each layer is nn_interact of a node's layer before and what it receives, and the layers stand
     * side by side in the end. Otherwise a layer is just what is received, and `combine` is linear.
     */
    bool interacts;
    /* The vectors that are scored. layers: [count] of [rows, factors] */
    nn_value *(*combine)(nn_value *const *layers, int count);
    convolution_defaults defaults[OBJECTIVES];
    double warmth; /* an unset temperature is warmth / items^cooling */
    double cooling;
} convolution_design;

extern const convolution_design lightgcn_design;
extern const convolution_design ngcf_design;

typedef struct {
    const convolution_design *design;
    convolution_settings with;
    nn_network *network;
    nn_layer transforms[MOST_LAYERS]; /* if it interacts */
    nn_parameter *table;              /* [users + items, factors]: layer 0 */
    numbering nodes;
    adjacency joined;
    float *own_map; /* [factors, factors]; see stored.c */
} convolution;

/* Declares the transforms, and the table unless there are no `nodes`. The caller gives
 * the nodes and the graph. */
convolution convolution_new(nn_network *network, const convolution_design *design,
                            const convolution_settings *with, int32_t nodes);
/* The length of a combined vector. */
int64_t convolution_width(const convolution_design *design, const convolution_settings *with);
/* Finds every layer from 0, at the wanted nodes, or at all if that is NULL. layers: [with.layers +
 * 1] */
void convolution_layers(const convolution *self, nn_tape *tape, const nn_nodes *wanted,
                        nn_value **layers);

/* For settings of which none is unset. edges: NULL for the liked pairs */
neural_model convolution_trainer(arena *memory, const convolution_design *design,
                                 const training *data, const convolution_settings *with,
                                 const sparse *edges);

/* The work of a kind's callbacks, which is in training.c and stored.c. */

status convolution_check(const convolution_design *design, const convolution_settings *given);
double convolution_bytes(const convolution_design *design, const training *data,
                         const convolution_settings *given);
status convolution_fit(const convolution_design *design, const training *data,
                       const convolution_settings *given, parts *weights);
void convolution_store(convolution *self, const objective *aim, const training *data,
                       parts *weights);
status convolution_load(const convolution_design *design, model *self, const parts *weights);

/* Defines a kind's callbacks as those above, for one design. CONVOLUTION_KIND lists them. */
#define CONVOLUTION_CALLBACKS(design)                                                              \
    static status check(const void *settings) {                                                    \
        return convolution_check(&(design), settings);                                             \
    }                                                                                              \
    static double bytes(const training *data, const void *settings) {                              \
        return convolution_bytes(&(design), data, settings);                                       \
    }                                                                                              \
    static status fit(const training *data, const void *settings, parts *weights) {                \
        return convolution_fit(&(design), data, settings, weights);                                \
    }                                                                                              \
    static status load(model *self, const parts *weights) {                                        \
        return convolution_load(&(design), self, weights);                                         \
    }

/* All of a model_kind but its name, texts and options. */
#define CONVOLUTION_KIND                                                                           \
    .inputs = convolution_inputs, .divides = DIVIDES_STEPS, .check = check, .bytes = bytes,        \
    .fit = fit, .load = load, SCORED_BY_FACTORS
