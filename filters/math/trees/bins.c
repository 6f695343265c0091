#include "filters/math/trees/bins.h"

#include "filters/math/sort.h"
#include "filters/math/vector.h"

#include <float.h>
#include <math.h>
#include <sys/param.h>

/* The distinct values of one input, ascending, and how often each was met. */
typedef struct {
    int32_t count;
    float *values;
    int32_t *times;
} tally;

static tally tally_input(arena *memory, const float *values, int64_t stride, const int32_t *sample,
                         int32_t count) {
    keyed_row *sorted = NEW(memory, keyed_row, count);
    int32_t present = 0;
    for (int32_t at = 0; at < count; at++) {
        float value = values[sample[at] * stride];
        if (!isnan(value))
            sorted[present++].key = sort_key(value);
    }
    sort_rows(sorted, NEW(memory, keyed_row, present), present);
    tally met = {.values = NEW(memory, float, present), .times = NEW(memory, int32_t, present)};
    for (int32_t at = 0; at < present; at++) {
        if (at == 0 || sorted[at].key != sorted[at - 1].key)
            met.values[met.count++] = (float)sort_number(sorted[at].key);
        met.times[met.count - 1]++;
    }
    return met;
}

/* How many rows fill a bin, if a value that has more fills just one. */
static double bin_size(const tally *met, int32_t most) {
    if (met->count <= most)
        return 1;
    for (double size = INFINITY;;) {
        int32_t common = 0;
        double others = 0;
        for (int32_t at = 0; at < met->count; at++) {
            common += met->times[at] > size;
            others += met->times[at] > size ? 0 : met->times[at];
        }
        double next = others / (most - common);
        if (!(next < size))
            return size;
        size = next;
    }
}

/* Returns how many cuts it made. cuts: [most] */
static int32_t cut_input(const tally *met, int32_t most, float *cuts) {
    double size = bin_size(met, most);
    double filled = 0;
    int32_t made = 0;
    cuts[made++] = -FLT_MAX;
    for (int32_t at = 1; at < met->count && made < most; at++) {
        filled += fmin(met->times[at - 1], size);
        if (filled + fmin(met->times[at], size) / 2 < made * size)
            continue;
        float middle = met->values[at - 1] / 2 + met->values[at] / 2;
        cuts[made++] = middle > met->values[at - 1] ? middle : met->values[at];
    }
    return made;
}

bins bins_choose(arena *memory, const float *values, int32_t inputs, const int32_t *sample,
                 int32_t count, int32_t most) {
    bins self = {.inputs = inputs,
                 .starts = NEW(memory, int32_t, inputs + 1),
                 .cuts = NEW(memory, float, (int64_t)inputs *most)};
#pragma omp parallel for schedule(dynamic)
    for (int64_t input = 0; input < inputs; input++) {
        SCRATCH(scratch);
        tally met = tally_input(scratch, values + input, inputs, sample, count);
        self.starts[input + 1] = cut_input(&met, most, self.cuts + input * most);
    }
    for (int64_t input = 0; input < inputs; input++) {
        memmove(self.cuts + self.starts[input], self.cuts + input * most,
                (size_t)self.starts[input + 1] * sizeof(float));
        self.starts[input + 1] += self.starts[input];
    }
    return self;
}

INLINE void bins_encode_body(const bins *self, const float *values, int32_t count, uint8_t *codes,
                             int64_t stride) {
    enum { ROWS = 64 };
    int64_t inputs = self->inputs;
    float column[ROWS] = {0};
    for (int64_t first = 0; first < count; first += ROWS) {
        int64_t rows = MIN(ROWS, count - first);
        for (int64_t input = 0; input < inputs; input++) {
            for (int64_t row = 0; row < rows; row++)
                column[row] = values[(first + row) * inputs + input];
            int32_t reached[ROWS] = {0};
            for (int32_t cut = self->starts[input]; cut < self->starts[input + 1]; cut++)
                for (int row = 0; row < ROWS; row++)
                    reached[row] += column[row] >= self->cuts[cut];
            for (int64_t row = 0; row < rows; row++)
                codes[input * stride + first + row] = (uint8_t)reached[row];
        }
    }
}
KERNEL(void, bins_encode,
       (const bins *self, const float *values, int32_t count, uint8_t *codes, int64_t stride),
       (self, values, count, codes, stride))

void bins_put(parts *tree, const bins *self) {
    parts_put_copy(tree, "cut_starts", ELEMENT_I32, SHAPE(self->inputs + 1), self->starts);
    parts_put_copy(tree, "cuts", ELEMENT_F32, SHAPE(self->starts[self->inputs]), self->cuts);
}

status bins_get(const parts *tree, int32_t inputs, bins *found) {
    const tensor *starts;
    const tensor *cuts;
    TRY(parts_get(tree, "cut_starts", ELEMENT_I32, SHAPE((int64_t)inputs + 1), &starts));
    TRY(parts_get(tree, "cuts", ELEMENT_F32, SHAPE(ANY_LENGTH), &cuts));
    *found = (bins){.inputs = inputs, .starts = starts->data, .cuts = cuts->data};
    if (!starts_are_sound(found->starts, inputs, tensor_count(cuts), MOST_BINS))
        return refuse("part '%s' does not match the cuts", starts->name);
    return OK;
}

bool starts_are_sound(const int32_t *starts, int64_t count, int64_t total, int32_t longest) {
    for (int64_t at = 0; at < count; at++)
        if (starts[at + 1] < starts[at] || (int64_t)starts[at + 1] - starts[at] > longest)
            return false;
    return starts[0] == 0 && starts[count] == total;
}
