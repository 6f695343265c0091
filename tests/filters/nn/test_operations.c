#include "filters/nn/ledger.h"
#include "tests/filters/math/levels.h"
#include "tests/filters/nn/cases.h"
#include "tests/filters/nn/reference.h"

#include <criterion/criterion.h>
#include <math.h>

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define FOR_CASES(each) for (const operation_case *each = operation_cases; (each)->name; (each)++)

typedef struct {
    const operation_case *row;
    nn_network *network;
    operands given;
} trial;

static trial trial_new(const operation_case *row, nn_network *network, int threads) {
    trial self = {row, network, {.memory = network->memory}};
    for (int at = 0; at < MOST_OPERANDS && row->shapes[at][0]; at++)
        self.given.parameters[at] = nn_parameter_new(network, (char[]){(char)('a' + at), 0},
                                                     row->shapes[at][0], row->shapes[at][1], 0, 1);
    cr_assert_eq(nn_network_check(network), OK, "%s", error_message());
    network->parameters[0]->by_rows = row->by_rows;
    nn_tape *tape = self.given.tape = nn_tape_new(network->memory, network, NN_TRAINING, threads);
    tape->work_per_thread = 1;
    self.given.a = row->by_rows ? NULL : nn_use(tape, self.given.parameters[0]);
    self.given.b = nn_leaf(tape, self.given.parameters[1]);
    self.given.c = nn_leaf(tape, self.given.parameters[2]);
    return self;
}

static nn_value *forward(const trial *self) {
    nn_tape_reset(self->given.tape, 7);
    return self->row->build(&self->given);
}

/* Fills the memory that the next step will be lent with NaN, which spoils whatever reads it. */
static void soil(nn_tape *tape) {
    enum { BLOCKS = 24 };
    nn_tape_reset(tape, 0);
    for (size_t bytes = 256; bytes <= 16384; bytes *= 2)
        for (int block = 0; block < BLOCKS; block++)
            memset(nn_scratch(tape, bytes), 0xff, bytes);
}

static double loss_at(const trial *self, float *number, float moved) {
    float held = *number;
    *number = moved;
    const nn_value *result = forward(self);
    double sum = 0;
    for (int64_t at = 0; at < (int64_t)result->rows * result->width; at++)
        sum += reference_weight(at) * result->values[at];
    *number = held;
    return sum;
}

static double difference(const trial *self, float *number, float step) {
    float above = *number + step;
    float below = *number - step;
    return (loss_at(self, number, above) - loss_at(self, number, below)) / (above - below);
}

static void check_differences(const trial *self, const nn_parameter *parameter, const float *found,
                              int level) {
    enum { MOST_PROBES = 120 };
    int64_t size = (int64_t)parameter->rows * parameter->width;
    for (int64_t at = 0; at < size; at += 1 + size / MOST_PROBES) {
        /* The longer step rounds less, and the shorter is less likely to span a kink. */
        double slope = difference(self, parameter->values + at, 1e-2F);
        double tolerance = 1e-3 * (1 + fabs(slope));
        if (!(fabs(found[at] - slope) < tolerance))
            slope = difference(self, parameter->values + at, 1e-3F);
        if (!(fabs(found[at] - slope) < tolerance))
            cr_assert_fail("%s, level %d: %s[%ld] has gradient %g, and slope %g", self->row->name,
                           level, parameter->name, at, found[at], slope);
    }
}

static float **gradients(const trial *self) {
    float **all = NEW(self->given.memory, float *, MOST_OPERANDS);
    for (int at = 0; at < self->network->count; at++)
        all[at] = gradient_of(self->given.memory, self->given.tape, self->given.parameters[at]);
    return all;
}

static float **backward(const trial *self) {
    soil(self->given.tape);
    nn_backward(reference_loss(forward(self)), 1);
    return gradients(self);
}

static void expect_alike(const trial *self, float **found, float **wanted, const char *how) {
    for (int each = 0; each < self->network->count; each++) {
        const nn_parameter *parameter = self->given.parameters[each];
        for (int32_t at = 0; at < parameter->rows * parameter->width; at++)
            if (!(fabsf(found[each][at] - wanted[each][at]) < 1e-4 * (1 + fabsf(wanted[each][at]))))
                cr_assert_fail("%s, %s: %s[%d] has gradient %g, not %g", self->row->name, how,
                               parameter->name, at, found[each][at], wanted[each][at]);
    }
}

Test(operations, gradients_equal_finite_differences_at_every_level) {
    SCRATCH(memory);
    AT_EVERY_LEVEL(level) {
        FOR_CASES (row) {
            trial self = trial_new(row, nn_network_new(memory, 1), 1);
            float **found = backward(&self);
            for (int at = 0; at < self.network->count; at++)
                check_differences(&self, self.given.parameters[at], found[at], level);
        }
    }
}

Test(operations, a_second_use_adds_to_the_gradient) {
    SCRATCH(memory);
    FOR_CASES (row) {
        trial self = trial_new(row, nn_network_new(memory, 1), 1);
        float **once = backward(&self);
        nn_value *first = reference_loss(forward(&self));
        self.given.tape->draws = 0; /* the same dropout again */
        nn_backward(nn_add(first, reference_loss(row->build(&self.given))), 0.5F);
        expect_alike(&self, gradients(&self), once, "used twice");
    }
}

Test(operations, threads_change_no_result_and_only_the_rounding_of_gradients) {
    SCRATCH(memory);
    FOR_CASES (row) {
        trial alone = trial_new(row, nn_network_new(memory, 1), 1);
        trial shared = trial_new(row, nn_network_new(memory, 1), 4);
        const nn_value *result = forward(&alone);
        cr_assert_arr_eq(result->values, forward(&shared)->values,
                         sizeof(float) * result->rows * result->width, "%s", row->name);
        expect_alike(&shared, backward(&shared), backward(&alone), "on threads");
    }
}

Test(operations, a_fixed_parameter_gets_no_gradient_and_changes_no_other) {
    SCRATCH(memory);
    FOR_CASES (row) {
        for (int fixed = 0; fixed < MOST_OPERANDS && row->shapes[fixed][0]; fixed++) {
            trial self = trial_new(row, nn_network_new(memory, 1), 2);
            float **wanted = backward(&self);
            memset(wanted[fixed], 0, sizeof(float) * row->shapes[fixed][0] * row->shapes[fixed][1]);
            nn_leaf(self.given.tape, self.given.parameters[fixed])->learns = false;
            expect_alike(&self, backward(&self), wanted, "with one fixed");
        }
    }
}

Test(operations, a_second_step_takes_no_more_memory) {
    SCRATCH(memory);
    FOR_CASES (row) {
        trial self = trial_new(row, nn_network_new(memory, 1), 1);
        nn_backward(reference_loss(forward(&self)), 1);
        int64_t blocks = self.given.tape->blocks.made;
        nn_backward(reference_loss(forward(&self)), 1);
        cr_assert_eq(self.given.tape->blocks.made, blocks, "%s", row->name);
    }
}

Test(operations, results_and_gradients_equal_pytorch_at_every_level) {
    SCRATCH(memory);
    parts *all = reference_read(memory, "tests/filters/nn/expected.json");
    int compared = 0;
    AT_EVERY_LEVEL(level) {
        FOR_CASES (row) {
            parts *expected = parts_child(all, row->name);
            if (!parts_has(expected, "result"))
                continue;
            trial self =
                trial_new(row, nn_network_open(memory, parts_child(expected, "weights")), 1);
            nn_value *result = forward(&self);
            reference_expect(expected, "result", result);
            nn_backward(reference_loss(result), 1);
            reference_expect_gradients(expected, self.given.tape);
            compared += level == LEVEL_PLAIN;
        }
    }
    cr_assert_geq(compared, 33);
}
