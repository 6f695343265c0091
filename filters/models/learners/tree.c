/* tree: one decision tree. Each node takes the binary split with the highest Pearson statistic
 *
 *     chi-square = n (a d - b c)^2 / ((a + b) (c + d) (a + c) (b + d))
 *
 * where a, b count the two labels on one side, and c, d on the other. It stays a leaf unless the
 * p-value, times the number of splits tried on that input (Bonferroni), is significant. */

#include "filters/models/learners/binned.h"

#include <math.h>

enum { CODES = MOST_BINS + 1, WORTH_THREADS = 1 << 16 };

typedef struct {
    int32_t with_label[2];
} counts;

typedef struct {
    const learner_settings *with;
    const uint8_t *labels;
    binned data;
    double prior; /* the share of positives among all examples */
    forest grown;
    float *leaves;
    double *gains;
} grower;

typedef struct {
    int32_t leaf;
    int depth;
    int32_t count;
    int32_t *rows;     /* [count], ascending */
    counts *histogram; /* [inputs, CODES] */
} node;

typedef struct {
    forest_split split;
    double chi_square; /* 0 for no split */
} choice;

static counts *count_rows(arena *memory, const grower *self, const int32_t *rows, int32_t count) {
    int64_t inputs = self->data.bins.inputs;
    counts *histogram = NEW(memory, counts, inputs * CODES);
#pragma omp parallel for if (inputs * count > WORTH_THREADS)
    for (int64_t input = 0; input < inputs; input++) {
        const uint8_t *codes = self->data.codes + input * self->data.count;
        counts *by_code = histogram + input * CODES;
        for (int32_t at = 0; at < count; at++)
            by_code[codes[rows[at]]].with_label[self->labels[rows[at]]]++;
    }
    return histogram;
}

static choice best_of_input(const grower *self, const node *at, int32_t input, double positives) {
    const counts *by_code = at->histogram + (int64_t)input * CODES;
    double all = at->count;
    double least = (double)self->with->leaf_examples;
    double below = 0;
    double positives_below = 0;
    int tried = 0;
    choice best = {0};
    for (int32_t code = 0; code < CODES; code++) {
        int32_t here = by_code[code].with_label[0] + by_code[code].with_label[1];
        if (here > 0 && below >= least && all - below >= least) {
            double cross = positives_below * all - positives * below; /* a d - b c */
            double chi_square =
                all * cross * cross / (below * (all - below) * positives * (all - positives));
            tried++;
            if (chi_square > best.chi_square)
                best = (choice){{at->leaf, input, code}, chi_square};
        }
        below += here;
        positives_below += by_code[code].with_label[1];
    }
    double p_value = fmin(1, tried * erfc(sqrt(best.chi_square / 2)));
    return p_value <= self->with->significance ? best : (choice){0};
}

/* Moves the rows that the split takes to the end of the parent's, and gives both children. */
static void divide(grower *self, const node *parent, forest_split split, node children[2]) {
    SCRATCH(scratch);
    const uint8_t *codes = self->data.codes + (int64_t)split.input * self->data.count;
    int32_t *moving = NEW(scratch, int32_t, parent->count);
    int32_t stayed = 0;
    for (int32_t at = 0; at < parent->count; at++) {
        int32_t row = parent->rows[at];
        moving[at - stayed] = parent->rows[stayed] = row;
        stayed += codes[row] < split.code;
    }
    int32_t moved = parent->count - stayed;
    memcpy(parent->rows + stayed, moving, (size_t)moved * sizeof *moving);
    children[0] = (node){parent->leaf, parent->depth + 1, stayed, parent->rows};
    children[1] = (node){forest_add_split(&self->grown, split), parent->depth + 1, moved,
                         parent->rows + stayed};
}

/* Only the smaller child is counted; the larger takes over what is left of the parent's counts. */
static void count_children(arena *memory, const grower *self, const node *parent,
                           node children[2]) {
    bool second_is_smaller = children[1].count < children[0].count;
    node *smaller = &children[second_is_smaller];
    smaller->histogram = count_rows(memory, self, smaller->rows, smaller->count);
    for (int64_t cell = 0; cell < (int64_t)self->data.bins.inputs * CODES; cell++)
        for (int label = 0; label < 2; label++)
            parent->histogram[cell].with_label[label] -= smaller->histogram[cell].with_label[label];
    children[!second_is_smaller].histogram = parent->histogram;
}

static void grow(grower *self, const node *at) {
    int32_t positives = 0;
    for (int32_t code = 0; code < CODES; code++)
        positives += at->histogram[code].with_label[1];
    /* As if each leaf held one more example, an average one. */
    self->leaves[at->leaf] = (float)((positives + self->prior) / (at->count + 1.0));
    if (at->depth == self->with->depth || positives == 0 || positives == at->count)
        return;
    choice best = {0};
    for (int32_t input = 0; input < self->data.bins.inputs; input++) {
        choice next = best_of_input(self, at, input, positives);
        if (next.chi_square > best.chi_square)
            best = next;
    }
    if (best.chi_square == 0)
        return;
    /* Times the labels' variance, it is the fall in squared error, which adds up over nodes. */
    double share = (double)positives / at->count;
    self->gains[best.split.input] += best.chi_square * share * (1 - share);
    SCRATCH(scratch);
    node children[2];
    divide(self, at, best.split, children);
    count_children(scratch, self, at, children);
    grow(self, &children[0]);
    grow(self, &children[1]);
}

static status fit(const examples *data, const learner_settings *with, uint64_t seed, parts *weights,
                  double *gains) {
    (void)seed;
    SCRATCH(scratch);
    TRY(memory_require(data->count * (data->inputs + 8.0), "growing a tree"));
    grower self = {.with = with,
                   .labels = data->labels,
                   .data = binned_examples(scratch, data, with->bins),
                   .prior = (double)examples_positives(data) / data->count};
    self.gains = gains;
    self.grown = forest_new(scratch, &self.data.bins, 1, (int)with->depth);
    self.leaves = forest_add_tree(&self.grown);
    node root = {.count = data->count, .rows = NEW(scratch, int32_t, data->count)};
    for (int32_t row = 0; row < root.count; row++)
        root.rows[row] = row;
    root.histogram = count_rows(scratch, &self, root.rows, root.count);
    grow(&self, &root);
    forest_put(weights, &self.grown);
    return OK;
}

static status load(arena *memory, learner *self, const parts *weights) {
    TRY(forest_learner_load(memory, self, weights));
    const forest *grown = self->state;
    if (grown->trees != 1)
        return refuse("the learner 'tree' has %d trees", grown->trees);
    for (int32_t leaf = 0; leaf <= grown->starts[1]; leaf++)
        if (grown->leaves[leaf] < 0 || grown->leaves[leaf] > 1)
            return refuse("a leaf of the learner 'tree' is not a probability");
    return OK;
}

const learner_kind tree_learner = {
    .name = "tree",
    .fit = fit,
    .load = load,
    .predict = forest_learner_sums,
};
