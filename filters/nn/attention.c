/* Multi-head attention, one head of one sequence at a time. Its weights are found again in the
 * backward pass, so memory grows with the rows and with the square of the longest sequence only. */

#include "filters/math/floats.h"
#include "filters/math/multiply.h"
#include "filters/math/random.h"
#include "filters/math/vector.h"
#include "filters/nn/extend.h"
#include "filters/nn/operations.h"

#include <assert.h>
#include <math.h>

enum { QUERIES, KEYS, VALUES };

typedef struct {
    nn_sequences packed;
    int heads;
    dropout_mask mask;
    int64_t work;
    int64_t square; /* the longest length, squared */
    float *room;    /* [shares, 2, square] */
} attention;

/* One head of one sequence. */
typedef struct {
    const nn_value *result;
    int32_t length;
    int32_t width;
    int64_t start; /* of its [length, width] among the numbers of any input, or of the result */
    float scale;
    dropout_mask mask;
    float *weights; /* [length, length] */
    float *spare;   /* likewise */
} head;

static head head_at(const nn_value *self, int32_t position, int share) {
    const attention *state = self->state;
    const int32_t *starts = state->packed.starts + position / state->heads;
    int32_t width = self->width / state->heads;
    float *room = state->room + state->square * 2 * share;
    return (head){.result = self,
                  .length = starts[1] - starts[0],
                  .width = width,
                  .start = (int64_t)starts[0] * self->width + position % state->heads * width,
                  .scale = 1 / sqrtf((float)width),
                  .mask = {random_hash(state->mask.seed, (uint64_t)position), state->mask.rate},
                  .weights = room,
                  .spare = room + state->square};
}

static const float *input_values(const head *self, int input) {
    return self->result->inputs[input]->values;
}

/* square = left right', for the head's part of each */
static void compare(const head *self, const float *left, const float *right, float *square) {
    multiply((multiplication){.rows = self->length,
                              .depth = self->width,
                              .width = self->length,
                              .left = strided_rows(left + self->start, self->result->width),
                              .right = strided_columns(right + self->start, self->result->width),
                              .out = square});
}

/* out = square rows, for the head's part of `out` and `rows` */
static void mix(const head *self, strided square, const float *rows, float *out, bool add) {
    multiply((multiplication){.rows = self->length,
                              .depth = self->length,
                              .width = self->width,
                              .left = square,
                              .right = strided_rows(rows + self->start, self->result->width),
                              .out = out + self->start,
                              .out_step = self->result->width,
                              .add = add});
}

static const float *dropped(const head *self, const float *square) {
    if (self->mask.rate == 0)
        return square;
    floats_drop(self->spare, square, self->mask, 0, (int64_t)self->length * self->length, false);
    return self->spare;
}

/* Gives the weights after dropout. */
static const float *weigh(const head *self) {
    int64_t length = self->length;
    compare(self, input_values(self, QUERIES), input_values(self, KEYS), self->weights);
    floats_scale(self->weights, self->weights, self->scale, length * length, false);
    for (float *row = self->weights; row < self->weights + length * length; row += length)
        activation_softmax(row, row, self->length);
    return dropped(self, self->weights);
}

static void heads_forward(nn_value *self, nn_rows part) {
    for (int32_t position = part.first; position < part.end; position++) {
        head each = head_at(self, position, part.share);
        mix(&each, strided_rows(weigh(&each), each.length), input_values(&each, VALUES),
            self->values, false);
    }
}

static void pass_to(const head *self, int position, strided square, const float *rows) {
    nn_value *input = self->result->inputs[position];
    if (input->learns)
        mix(self, square, rows, input->gradient, input->begun);
}

/* Through a softmax p, the slope of a score is p (dp - p . dp). */
static void heads_backward(nn_value *self, nn_rows part) {
    for (int32_t position = part.first; position < part.end; position++) {
        head each = head_at(self, position, part.share);
        int64_t length = each.length;
        pass_to(&each, VALUES, strided_columns(weigh(&each), length), self->gradient);
        compare(&each, self->gradient, input_values(&each, VALUES), each.spare);
        dropped(&each, each.spare);
        for (int64_t at = 0; at < length * length; at += length) {
            float *slopes = each.spare + at;
            float along = vector_dot(slopes, each.weights + at, each.length);
            floats_shift(slopes, slopes, each.scale, -each.scale * along, length, false);
        }
        floats_multiply(each.spare, each.spare, each.weights, length * length, false);
        pass_to(&each, QUERIES, strided_rows(each.spare, length), input_values(&each, KEYS));
        pass_to(&each, KEYS, strided_columns(each.spare, length), input_values(&each, QUERIES));
    }
}

static void for_all_heads(nn_value *self, nn_pass *pass) {
    attention *state = self->state;
    state->room =
        NN_NEW(self->tape, float, state->square * 2 * nn_threads(self->tape, state->work));
    nn_spread(self, pass, state->packed.count * state->heads, state->work);
    nn_scratch_free(self->tape, state->room);
}

static void attention_forward(nn_value *self, nn_rows all) {
    (void)all;
    for_all_heads(self, heads_forward);
}

static void attention_backward(nn_value *self, nn_rows all) {
    (void)all;
    for_all_heads(self, heads_backward);
}

nn_value *nn_attention(nn_value *queries, nn_value *keys, nn_value *values, nn_sequences packed,
                       int heads, double dropout) {
    static const nn_operation operation = {attention_forward, attention_backward,
                                           .reads_inputs = true, .whole_forward = true,
                                           .whole_backward = true};
    nn_tape *tape = queries->tape;
    int32_t rows = queries->rows;
    int32_t width = queries->width;
    assert(packed.starts[0] == 0 && packed.starts[packed.count] == rows && width % heads == 0);
    assert(keys->rows == rows && keys->width == width);
    assert(values->rows == rows && values->width == width);
    attention *state = NN_STATE(tape, attention, .packed = packed, .heads = heads);
    if (nn_tape_mode(tape) == NN_TRAINING)
        state->mask = (dropout_mask){nn_draw(tape), (float)dropout};
    for (int32_t at = 0; at < packed.count; at++) {
        int64_t length = packed.starts[at + 1] - packed.starts[at];
        state->work += length * (length + 1) * width / 2;
        state->square = length * length > state->square ? length * length : state->square;
    }
    return nn_apply(&operation, rows, width, NN_INPUTS(queries, keys, values), state);
}
