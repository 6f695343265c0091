#include "filters/math/standard.h"

#include "filters/math/smooth.h"

#include <float.h>

/* Adds up each input's present values less its centre, their squares and their number.
 * centres, sums, squares, present: [inputs] */
INLINE void standard_add_up_body(const float *values, int32_t count, int32_t inputs,
                                 const float *centres, double *sums, double *squares,
                                 int32_t *present) {
    for (const float *row = values; row < values + (int64_t)count * inputs; row += inputs)
        FOR_EACH (input, inputs) {
            bool is_there = !isnan(row[input]);
            double offset =
                (double)smooth_choose(is_there, row[input], centres[input]) - centres[input];
            sums[input] += offset;
            squares[input] += offset * offset;
            present[input] += is_there;
        }
}
KERNEL(void, standard_add_up,
       (const float *values, int32_t count, int32_t inputs, const float *centres, double *sums,
        double *squares, int32_t *present),
       (values, count, inputs, centres, sums, squares, present))

standard_scale standard_fit(arena *memory, const float *values, int32_t count, int32_t inputs) {
    SCRATCH(scratch);
    standard_scale self = {.inputs = inputs,
                           .means = NEW(memory, float, inputs),
                           .factors = NEW(memory, float, inputs),
                           .marked = NEW(memory, int32_t, inputs)};
    double *sums = NEW(scratch, double, inputs);
    double *squares = NEW(scratch, double, inputs);
    int32_t *present = NEW(scratch, int32_t, inputs);
    /* Sums around one of the input's own values keep their precision, and a constant's are 0. */
    for (int64_t input = 0; input < inputs; input++) {
        int64_t row = 0;
        while (row < count && isnan(values[row * inputs + input]))
            row++;
        self.means[input] = row < count ? values[row * inputs + input] : 0;
    }
    standard_add_up(values, count, inputs, self.means, sums, squares, present);
    for (int32_t input = 0; input < inputs; input++) {
        if (present[input] == 0)
            continue;
        double shift = sums[input] / present[input];
        double deviation = sqrt(squares[input] / present[input] - shift * shift);
        self.means[input] = (float)(self.means[input] + shift);
        self.factors[input] = deviation > FLT_MIN ? (float)fmax(1 / deviation, FLT_MIN) : 0;
        if (present[input] < count)
            self.marked[self.marks++] = input;
    }
    return self;
}

INLINE void standard_apply_body(const standard_scale *self, const float *values,
                                const int64_t *rows, int32_t count, float *results) {
    enum { AHEAD = 8 };
    int32_t inputs = self->inputs;
    const float *means = self->means;
    const float *factors = self->factors;
    for (int32_t at = 0; at < count; at++, results += standard_width(self)) {
        if (rows && at + AHEAD < count)
            vector_prefetch(values + rows[at + AHEAD] * inputs, inputs);
        const float *row = values + (rows ? rows[at] : at) * inputs;
        FOR_EACH (input, inputs) {
            float result = (row[input] - means[input]) * factors[input];
            result = smooth_choose(fabsf(result) > FURTHEST_STANDARD,
                                   copysignf(FURTHEST_STANDARD, result), result);
            results[input] = smooth_choose(isnan(result), 0, result);
        }
        for (int32_t mark = 0; mark < self->marks; mark++)
            results[inputs + mark] = isnan(row[self->marked[mark]]) != 0;
    }
}
KERNEL(void, standard_apply,
       (const standard_scale *self, const float *values, const int64_t *rows, int32_t count,
        float *results),
       (self, values, rows, count, results))

void standard_put(parts *tree, const standard_scale *self) {
    parts_put_copy(tree, "means", ELEMENT_F32, SHAPE(self->inputs), self->means);
    parts_put_copy(tree, "factors", ELEMENT_F32, SHAPE(self->inputs), self->factors);
    parts_put_copy(tree, "marked", ELEMENT_I32, SHAPE(self->marks), self->marked);
}

status standard_get(const parts *tree, int32_t inputs, standard_scale *found) {
    const tensor *means;
    const tensor *factors;
    const tensor *marked;
    TRY(parts_get(tree, "means", ELEMENT_F32, SHAPE(inputs), &means));
    TRY(parts_get(tree, "factors", ELEMENT_F32, SHAPE(inputs), &factors));
    TRY(parts_get(tree, "marked", ELEMENT_I32, SHAPE(ANY_LENGTH), &marked));
    *found = (standard_scale){inputs, means->data, factors->data, 0, marked->data};
    for (int32_t last = -1; found->marks < tensor_count(marked); found->marks++) {
        int32_t input = found->marked[found->marks];
        if (input <= last || input >= inputs)
            return refuse("part '%s' must list inputs in ascending order", marked->name);
        last = input;
    }
    return OK;
}
