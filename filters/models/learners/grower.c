#include "filters/models/learners/grower.h"

#include "filters/math/trees/histogram.h"

#include <math.h>
#include <omp.h>
#include <sys/param.h>

enum { ROWS_PER_SHARE = 4096 }; /* fewer are not worth a thread */

enum { POSITIVES, COUNT }; /* the two totals */

typedef struct {
    int32_t code; /* the lowest that moves */
    double merit; /* chi-square; 0 for no split */
    double gain;  /* what it adds to its input's importance */
} cut;

/* Two leaves that a split has just made. Only the smaller one's rows are counted; the larger gets
 * what is left of the parent's histogram. The root is a pair whose `larger` is NO_HISTOGRAM. */
typedef struct {
    int32_t smaller;
    int32_t larger;
} siblings;

typedef struct {
    const binned *coded;
    const learner_settings *with;
    tree_rows rows;
    int shares;         /* of the rows, one for each thread */
    int64_t cells;      /* in a histogram: [inputs, width] */
    totals *histograms; /* [leaves that may split, cells] */
    totals *counted;    /* [shares, pairs, cells] */
    cut *cuts;          /* [leaves that may split, inputs] */

    totals of_leaf[MOST_LEAVES];
    int32_t pair_count;
    siblings pairs[MOST_LEAVES / 2];
    const forest_split *splits; /* [pair_count]: those that made the pairs; NULL for the root */
} grower;

static status prepare(arena *memory, grower *self) {
    const binned *coded = self->coded;
    const bins *cuts = &coded->bins;
    self->rows = (tree_rows){.codes = coded->codes, .count = coded->count, .inputs = cuts->inputs};
    for (int32_t input = 0; input < cuts->inputs; input++)
        self->rows.width = MAX(self->rows.width, bins_of_input(cuts, input) + 1);
    self->shares = MAX(1, MIN(omp_get_max_threads(), coded->count / ROWS_PER_SHARE));
    self->cells = (int64_t)self->rows.inputs * self->rows.width;
    int64_t leaves = 1 << (self->with->depth - 1);
    int64_t counted = self->shares * howmany(leaves, 2);
    TRY(memory_require((double)((leaves + counted) * self->cells) * sizeof(totals),
                       "growing a tree of this depth"));
    self->histograms = NEW(memory, totals, leaves * self->cells);
    self->counted = NEW(memory, totals, counted * self->cells);
    self->cuts = NEW(memory, cut, leaves * self->rows.inputs);
    self->rows.leaves = NEW(memory, uint8_t, coded->count);
    return OK;
}

static int32_t share_start(const grower *self, int share) {
    return (int32_t)((int64_t)self->rows.count * share / self->shares);
}

static void move_rows(const grower *self, int32_t first, int32_t end) {
    for (int32_t pair = 0; self->splits && pair < self->pair_count; pair++)
        histogram_move(&self->rows, first, end, self->splits[pair],
                       (uint8_t)MAX(self->pairs[pair].smaller, self->pairs[pair].larger));
}

static void count_share(const grower *self, int share) {
    int32_t of_leaf[MOST_LEAVES];
    for (int leaf = 0; leaf < MOST_LEAVES; leaf++)
        of_leaf[leaf] = NO_HISTOGRAM;
    for (int32_t pair = 0; pair < self->pair_count; pair++)
        of_leaf[self->pairs[pair].smaller] = pair;
    int64_t cells = self->pair_count * self->cells;
    totals *own = memset(self->counted + share * cells, 0, (size_t)cells * sizeof(totals));
    int32_t last = share_start(self, share + 1);
    for (int32_t first = share_start(self, share), end; first < last; first = end) {
        end = first + MIN(HISTOGRAM_ROWS, last - first);
        move_rows(self, first, end);
        histogram_add(&self->rows, first, end, of_leaf, own);
    }
}

static totals *histogram_of(const grower *self, int32_t leaf, int32_t input) {
    return self->histograms + leaf * self->cells + (int64_t)input * self->rows.width;
}

static totals total_below(const totals *by_code, int32_t code) {
    totals sum = {0};
    for (int32_t at = 0; at < code; at++)
        sum += by_code[at];
    return sum;
}

/* The best split of a leaf on one input. by_code: [codes] */
static cut choose(const learner_settings *with, const totals *by_code, int32_t codes, totals all) {
    double variance = all[POSITIVES] * (all[COUNT] - all[POSITIVES]) / (all[COUNT] * all[COUNT]);
    totals below = {0};
    int tried = 0;
    cut best = {0};
    for (int32_t code = 0; code < codes && variance > 0; below += by_code[code++]) {
        double above = all[COUNT] - below[COUNT];
        if (by_code[code][COUNT] == 0 || fmin(below[COUNT], above) < (double)with->leaf_examples)
            continue;
        double cross = below[POSITIVES] * all[COUNT] - all[POSITIVES] * below[COUNT]; /* ad - bc */
        double fall = cross * cross / (all[COUNT] * below[COUNT] * above); /* in squared error */
        tried++;
        if (fall > best.gain)
            best = (cut){.code = code, .merit = fall / variance, .gain = fall};
    }
    double p_value = fmin(1, tried * erfc(sqrt(best.merit / 2)));
    return p_value <= with->significance ? best : (cut){0};
}

static void find_cut(const grower *self, int32_t leaf, int32_t input) {
    const totals *by_code = histogram_of(self, leaf, input);
    int32_t codes = bins_of_input(&self->coded->bins, input) + 1;
    self->cuts[leaf * self->rows.inputs + input] =
        choose(self->with, by_code, codes, total_below(by_code, codes));
}

/* Gives both leaves of a pair their histograms of one input, and their best cuts on it. */
static void study_pair(const grower *self, int32_t pair, int32_t input) {
    siblings both = self->pairs[pair];
    int64_t width = self->rows.width;
    const totals *counted = self->counted + pair * self->cells + input * width;
    bool is_root = both.larger == NO_HISTOGRAM;
    const totals *parent = histogram_of(self, is_root ? 0 : MIN(both.smaller, both.larger), input);
    for (int64_t code = 0; code < width; code++) {
        totals sum = {0};
        for (int64_t share = 0; share < self->shares; share++)
            sum += counted[share * self->pair_count * self->cells + code];
        if (!is_root)
            histogram_of(self, both.larger, input)[code] = parent[code] - sum;
        histogram_of(self, both.smaller, input)[code] = sum;
    }
    find_cut(self, both.smaller, input);
    if (!is_root)
        find_cut(self, both.larger, input);
}

/* Takes the best cut of a leaf, if it has one, and adds the pair that results. */
static void split_leaf(grower *self, int32_t leaf, forest *trees, double *gains) {
    const cut *cuts = self->cuts + leaf * self->rows.inputs;
    int32_t best = 0;
    for (int32_t input = 1; input < self->rows.inputs; input++)
        best = cuts[input].merit > cuts[best].merit ? input : best;
    if (cuts[best].merit == 0)
        return;
    gains[best] += cuts[best].gain;
    int32_t added = forest_add_split(trees, (forest_split){leaf, best, cuts[best].code});
    totals staying = total_below(histogram_of(self, leaf, best), cuts[best].code);
    self->of_leaf[added] = self->of_leaf[leaf] - staying;
    self->of_leaf[leaf] = staying;
    self->pairs[self->pair_count++] = staying[COUNT] < self->of_leaf[added][COUNT]
                                          ? (siblings){leaf, added}
                                          : (siblings){added, leaf};
}

static void grow_level(grower *self, forest *trees, double *gains) {
#pragma omp parallel if (self->shares > 1)
    {
#pragma omp for
        for (int share = 0; share < self->shares; share++)
            count_share(self, share);
#pragma omp for collapse(2) nowait
        for (int32_t pair = 0; pair < self->pair_count; pair++)
            for (int32_t input = 0; input < self->rows.inputs; input++)
                study_pair(self, pair, input);
    }
    if (!self->splits)
        self->of_leaf[0] = total_below(self->histograms, self->rows.width);
    siblings studied[COUNT_OF(self->pairs)];
    int32_t count = self->pair_count;
    memcpy(studied, self->pairs, sizeof studied);
    self->pair_count = 0;
    self->splits = trees->splits + trees->starts[trees->trees];
    for (int32_t pair = 0; pair < count; pair++) {
        split_leaf(self, studied[pair].smaller, trees, gains);
        if (studied[pair].larger != NO_HISTOGRAM)
            split_leaf(self, studied[pair].larger, trees, gains);
    }
}

status grow_tree(const binned *coded, const uint8_t *labels, const learner_settings *with,
                 forest *trees, double *gains) {
    SCRATCH(scratch);
    grower self = {.coded = coded, .with = with, .pair_count = 1, .pairs = {{0, NO_HISTOGRAM}}};
    TRY(prepare(scratch, &self));
    self.rows.labels = labels;
    float *leaves = forest_add_tree(trees);
    for (int level = 0; level < with->depth && self.pair_count > 0; level++)
        grow_level(&self, trees, gains);
    int32_t splits = trees->starts[trees->trees] - trees->starts[trees->trees - 1];
    totals all = total_below(self.of_leaf, splits + 1);
    double prior = all[POSITIVES] / all[COUNT];
    /* As if each leaf held one more example, an average one. */
    for (int32_t leaf = 0; leaf <= splits; leaf++)
        leaves[leaf] =
            (float)((self.of_leaf[leaf][POSITIVES] + prior) / (self.of_leaf[leaf][COUNT] + 1));
    return OK;
}
