#include "filters/models/learners/binned.h"

#include "filters/math/random.h"

#include <sys/param.h>

enum { SAMPLE_PER_LABEL = 8192, ROWS_PER_TASK = 4096 };

/* Returns how many rows it chose. sample: [data->count] */
static int32_t sample_rows(const examples *data, int32_t *sample) {
    int32_t positives = examples_positives(data);
    uint64_t with_label[] = {(uint64_t)(data->count - positives), (uint64_t)positives};
    generator draws = {0};
    int32_t count = 0;
    for (int32_t row = 0; row < data->count; row++)
        if (random_below(&draws, with_label[data->labels[row]]) < SAMPLE_PER_LABEL)
            sample[count++] = row;
    return count;
}

binned binned_examples(arena *memory, const examples *data, int64_t most_bins) {
    int64_t inputs = data->inputs;
    int32_t *sample = NEW(memory, int32_t, data->count);
    int32_t sampled = sample_rows(data, sample);
    binned self = {
        .bins =
            bins_choose(memory, data->values, data->inputs, sample, sampled, (int32_t)most_bins),
        .count = data->count,
        .codes = NEW(memory, uint8_t, inputs * data->count),
    };
    arena_free(sample);
#pragma omp parallel for
    for (int64_t first = 0; first < data->count; first += ROWS_PER_TASK)
        bins_encode(&self.bins, data->values + first * inputs,
                    (int32_t)MIN(ROWS_PER_TASK, data->count - first), self.codes + first,
                    data->count);
    return self;
}

status forest_learner_load(arena *memory, learner *self, const parts *weights) {
    forest *trees = NEW(memory, forest, 1);
    self->state = trees;
    return forest_get(weights, self->inputs, trees);
}

void forest_learner_sums(const learner *self, arena *scratch, const float *values, int32_t count,
                         float *sums) {
    for (int32_t row = 0; row < count; row++)
        sums[row] = 0;
    forest_add_up(self->state, scratch, values, count, sums);
}
