/* Reads the trees out of XGBoost's JSON model, where each has one array per field of its nodes.
 * Finding those arrays by name takes a small share of the time and memory of a full parse. */

#include "filters/models/learners/booster.h"
#include "filters/models/learners/xgboost.h"

#include <math.h>
#include <stdlib.h>

enum { LEFT, RIGHT, INPUT, CONDITION, GAIN, FIELDS, MOST_NODES = 2 * MOST_LEAVES };

static const char *const keys[FIELDS] = {"\"left_children\":[", "\"right_children\":[",
                                         "\"split_indices\":[", "\"split_conditions\":[",
                                         "\"loss_changes\":["};

typedef struct {
    const char *cursors[FIELDS]; /* each after the last array that was read */
    int32_t nodes;
    float fields[FIELDS][MOST_NODES]; /* a leaf has no LEFT, and its value as CONDITION */
    int64_t depth;
    forest *trees;
    float *leaves;
    double *gains;
} reader;

/* Returns how many numbers there were, or 0 if something else is there. */
static int32_t read_field(reader *self, int field) {
    char *at = strstr(self->cursors[field], keys[field]);
    if (!at)
        return 0;
    at += strlen(keys[field]);
    for (int32_t count = 0; count < MOST_NODES; at++) {
        self->fields[field][count++] = strtof(at, &at);
        self->cursors[field] = at;
        if (*at != ',')
            return *at == ']' ? count : 0;
    }
    return 0;
}

static bool is_within(float number, int32_t limit) {
    return number >= 0 && number < (float)limit;
}

static bool copy_node(reader *self, int32_t node, int32_t leaf, int depth) {
    float condition = self->fields[CONDITION][node];
    if (self->fields[LEFT][node] < 0) {
        self->leaves[leaf] = condition;
        return true;
    }
    const bins *cuts = &self->trees->bins;
    if (depth == self->depth || !is_within(self->fields[LEFT][node], self->nodes) ||
        !is_within(self->fields[RIGHT][node], self->nodes) ||
        !is_within(self->fields[INPUT][node], cuts->inputs))
        return false;
    int32_t input = (int32_t)self->fields[INPUT][node];
    int32_t left = (int32_t)self->fields[LEFT][node];
    int32_t right = (int32_t)self->fields[RIGHT][node];
    /* Codes below the condition go left. Rounding can make a split that sends all one way. */
    if (!(condition > 0))
        return copy_node(self, right, leaf, depth + 1);
    if (condition > (float)bins_of_input(cuts, input))
        return copy_node(self, left, leaf, depth + 1);
    self->gains[input] += self->fields[GAIN][node];
    int32_t added =
        forest_add_split(self->trees, (forest_split){leaf, input, (int32_t)ceilf(condition)});
    return copy_node(self, left, leaf, depth + 1) && copy_node(self, right, added, depth + 1);
}

static bool copy_tree(reader *self) {
    self->nodes = read_field(self, 0);
    for (int field = 1; field < FIELDS; field++)
        if (read_field(self, field) != self->nodes)
            return false;
    self->leaves = forest_add_tree(self->trees);
    return self->nodes > 0 && copy_node(self, 0, 0, 0);
}

status booster_copy_trees(const booster *self, int64_t depth, forest *trees, double *gains) {
    SCRATCH(scratch);
    span model;
    uint64_t length;
    TRY_XGBOOST(
        XGBoosterSaveModelToBuffer(self->handle, "{\"format\": \"json\"}", &length, &model.start));
    model.length = length;
    reader from = {.depth = depth, .trees = trees};
    from.gains = gains;
    const char *text = text_from(scratch, model);
    for (int field = 0; field < FIELDS; field++)
        from.cursors[field] = text;
    for (int tree = 0; tree < self->trees; tree++)
        if (!copy_tree(&from))
            return fail("tree %d from this version of XGBoost is not in a form that Sluice knows",
                        tree + 1);
    return OK;
}
