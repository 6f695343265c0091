/* Learners: from a row of numbers to the probability that its label is 1.
 *
 * A kind is one file with a `learner_kind`, and one line in learner.c. Callers use the functions
 * at the end, which do what all kinds share. */
#pragma once

#include "filters/math/trees/forest.h"
#include "pipes/option.h"

typedef struct {
    int32_t count;
    int32_t inputs;
    const float *values;   /* [count, inputs]; NaN is missing, and none is infinite */
    const uint8_t *labels; /* [count]: 0 or 1 */
    /* Examples that compete for one list. Group g is group_starts[g] .. group_starts[g + 1]), and
     * may be empty. Only a ranking objective reads them. */
    int32_t groups;
    const int32_t *group_starts; /* [groups + 1], from 0 to count */
} examples;

int32_t examples_positives(const examples *self);
/* Of a positive label: the best guess that ignores the inputs. */
float examples_log_odds(const examples *self);

enum { MOST_UNITS = 1024 };

typedef enum { OBJECTIVE_LOGISTIC, OBJECTIVE_RANKING } learner_objective;
extern const char *const learner_objective_names[];

typedef struct {
    int64_t depth; /* tree and boosted */
    int64_t bins;
    int64_t trees; /* boosted */
    double learning_rate;
    double row_share;
    double input_share;
    double leaf_weight;
    double l2;
    learner_objective objective;
    int64_t leaf_examples; /* tree */
    double significance;
    int64_t hidden; /* network */
} learner_settings;

/* The rows of an option table whose settings `type` has a `learner_settings member`. */
#define LEARNER_OPTIONS(type, member)                                                              \
    OPTION_IN(KIND_INT, type, member, depth, "6", .min = 1, .max = DEEPEST_TREE,                   \
              .help = "tree, boosted: most splits from the root to a leaf"),                       \
        OPTION_IN(KIND_INT, type, member, bins, "64", .min = 2, .max = MOST_BINS,                  \
                  .help = "tree, boosted: most ranges that an input is cut into"),                 \
        OPTION_IN(KIND_INT, type, member, trees, "100", .min = 1, .max = 10000,                    \
                  .help = "boosted: number of trees"),                                             \
        OPTION_IN(KIND_REAL, type, member, learning_rate, "0.1", .above = true, .max = 1,          \
                  .help = "boosted: share of each tree's correction that is applied"),             \
        OPTION_IN(KIND_REAL, type, member, row_share, "1", .above = true, .max = 1,                \
                  .help = "boosted: share of the examples that each tree learns from"),            \
        OPTION_IN(KIND_REAL, type, member, input_share, "1", .above = true, .max = 1,              \
                  .help = "boosted: share of the inputs that each tree may split on"),             \
        OPTION_IN(KIND_REAL, type, member, leaf_weight, "1", .max = 1e9,                           \
                  .help = "boosted: least sum of p (1 - p) over the examples of a leaf"),          \
        OPTION_IN(KIND_REAL, type, member, l2, "1", .max = 1e9,                                    \
                  .help = "boosted: penalty on the squares of the leaves' values"),                \
        OPTION_IN(KIND_CHOICE, type, member, objective, "logistic",                                \
                  .choices = learner_objective_names,                                              \
                  .help = "boosted: fit each label, or the order within each customer's list"),    \
        OPTION_IN(KIND_INT, type, member, leaf_examples, "20", .min = 1,                           \
                  .help = "tree: fewest examples in a leaf"),                                      \
        OPTION_IN(KIND_REAL, type, member, significance, "0.2", .above = true, .max = 1,           \
                  .help = "tree: largest p-value of the chi-square test that allows a split"),     \
        OPTION_IN(KIND_INT, type, member, hidden, "3", .min = 1, .max = MOST_UNITS,                \
                  .help = "network: sigmoid units in the hidden layer")

typedef struct learner learner;

typedef struct {
    const char *name;
    /* Refuses if this machine lacks what `fit` needs. Call it when a stage is checked. May be
     * NULL. */
    status (*check)(void);
    /* The rest are for learner.c. `fit` meets both labels, and adds to `gains` [inputs], which
     * starts as zeros, how much each input helped, in any unit. */
    status (*fit)(const examples *data, const learner_settings *with, uint64_t seed, parts *weights,
                  double *gains);
    status (*load)(arena *memory, learner *self, const parts *weights);
    void (*predict)(const learner *self, arena *scratch, const float *values, int32_t count,
                    float *probabilities);
} learner_kind;

struct learner {
    const learner_kind *kind;
    const void *state; /* the kind's own */
    int32_t inputs;
    const float *importance; /* [inputs]: shares that sum to 1, or zeros if no input helped */
};

/* "tree", "network", "boosted", NULL */
extern const char *const learner_names[];
/* NULL if there is none of that name. */
const learner_kind *learner_kind_named(const char *name);

/* Fills `weights`, an empty branch, with tensors of its own: `data` may go afterwards. Refuses
 * examples that lack either label. Uses threads; the same seed and number of them give the same
 * bytes. */
status learner_fit(const learner_kind *kind, const examples *data, const learner_settings *with,
                   uint64_t seed, parts *weights);
/* Opens what learner_fit stored, which names its kind. It may come from any file, and must last
 * as long as `memory`. Refuses weights that are unsound, or for another number of inputs. */
status learner_load(arena *memory, const parts *weights, int32_t inputs, learner **loaded);
/* Safe from several threads, and starts none. A row gets the same bits whatever else is in the
 * block; a few hundred rows or more are quickest. Under a ranking objective only the order of the
 * results has meaning. values: [count, inputs]; probabilities: [count], from 0 to 1 */
void learner_predict(const learner *self, arena *scratch, const float *values, int32_t count,
                     float *probabilities);
