/* Multi-head attention, for a block of one head's queries at a time. Its weights are found again in
 * the backward pass, so memory grows with the rows and with the longest sequence only. */

#include "filters/math/layers/chances.h"
#include "filters/math/multiply.h"
#include "filters/math/random.h"
#include "filters/nn/extend.h"
#include "filters/nn/operations.h"

#include <assert.h>
#include <math.h>
#include <sys/param.h>

enum { QUERIES, KEYS, VALUES };
enum { FOUND, KEPT, SLOPES, SHEETS };
/* Numbers in a sheet, if the sequence is not too long: all sheets stay in the second cache. */
enum { SHEET = 48 << 10, LEAST_QUERIES = 48 };

typedef struct {
    nn_sequences packed;
    nn_heads how;
    dropout_mask mask;
    int64_t work;
    int64_t sheet; /* the largest */
    float *room;   /* [shares, SHEETS, sheet] */
} attention;

/* Some queries of one head of one sequence. */
typedef struct {
    const nn_value *result;
    bool halves;
    int32_t width;
    int32_t done;      /* queries before these */
    int64_t asking;    /* where their [rows, width] starts in the queries, or in the result */
    int64_t answering; /* and where [length, width] does in the keys or the values */
    chances shape;
    dropout_mask mask;
    float *sheets[SHEETS]; /* each [rows, step] */
} block;

static int32_t queries_together(int32_t length) {
    return MAX(1, SHEET / LEAST_QUERIES / roundup(length, CHANCES_STEP)) * LEAST_QUERIES;
}

static const float *input_values(const block *self, int input) {
    return self->result->inputs[input]->values;
}

/* sheet = left right', where `left` is laid out as the queries and `right` as the keys */
static void compare(const block *self, const float *left, const float *right, float *sheet) {
    int32_t step = self->result->width;
    multiply((multiplication){.rows = self->shape.rows,
                              .depth = self->width,
                              .width = self->shape.length,
                              .left = strided_rows(left + self->asking, step),
                              .right = strided_columns(right + self->answering, step),
                              .out = sheet,
                              .out_step = self->shape.step,
                              .halves = self->halves});
}

/* out = sheet rows, where `out` is laid out as the queries and `rows` as the keys */
static void mix(const block *self, const float *sheet, const float *rows, float *out, bool add) {
    multiply((multiplication){.rows = self->shape.rows,
                              .depth = self->shape.length,
                              .width = self->width,
                              .left = strided_rows(sheet, self->shape.step),
                              .right = strided_rows(rows + self->answering, self->result->width),
                              .out = out + self->asking,
                              .out_step = self->result->width,
                              .add = add,
                              .halves = self->halves});
}

/* The gradient of the keys or the values += sheet' rows, where `rows` is laid out as the queries */
static void mix_back(const block *self, const float *sheet, const float *rows, int position) {
    nn_value *input = self->result->inputs[position];
    if (input->learns)
        multiply((multiplication){.rows = self->shape.length,
                                  .depth = self->shape.rows,
                                  .width = self->width,
                                  .left = strided_columns(sheet, self->shape.step),
                                  .right = strided_rows(rows + self->asking, input->width),
                                  .out = input->gradient + self->answering,
                                  .out_step = input->width,
                                  .add = input->begun || self->done > 0,
                                  .halves = self->halves});
}

/* Gives the weights after dropout, which it writes to `kept` if there is any. */
static const float *weigh(const block *self, float *kept) {
    float *found = self->sheets[FOUND];
    int64_t step = self->shape.step;
    compare(self, input_values(self, QUERIES), input_values(self, KEYS), found);
    chances_find(&self->shape, found);
    if (self->mask.rate == 0)
        return found;
    floats_drop(kept, found, self->mask, self->done * step, self->shape.rows * step, false);
    return kept;
}

static void block_forward(const block *self) {
    mix(self, weigh(self, self->sheets[FOUND]), input_values(self, VALUES), self->result->values,
        false);
}

static void block_backward(const block *self) {
    nn_value *queries = self->result->inputs[QUERIES];
    float *slopes = self->sheets[SLOPES];
    const float *kept = weigh(self, self->sheets[KEPT]);
    mix_back(self, kept, self->result->gradient, VALUES);
    compare(self, self->result->gradient, input_values(self, VALUES), slopes);
    chances_chain(&self->shape, self->sheets[FOUND], kept, slopes);
    if (queries->learns)
        mix(self, slopes, input_values(self, KEYS), queries->gradient, queries->begun);
    mix_back(self, slopes, queries->values, KEYS);
}

/* `part` numbers the heads of all sequences. */
static void for_blocks(const nn_value *self, nn_rows part, void (*pass)(const block *)) {
    const attention *state = self->state;
    block each = {self, state->how.halves, self->width / state->how.count};
    for (int at = 0; at < SHEETS; at++)
        each.sheets[at] = state->room + state->sheet * (part.share * SHEETS + at);
    for (int32_t position = part.first; position < part.end; position++) {
        int32_t sequence = position / state->how.count;
        int64_t start = state->packed.starts[sequence];
        int64_t column = (int64_t)(position % state->how.count) * each.width;
        int32_t length = (int32_t)(state->packed.starts[sequence + 1] - start);
        int32_t queries = state->how.firsts ? 1 : length;
        each.answering = start * self->width + column;
        each.mask =
            (dropout_mask){random_hash(state->mask.seed, (uint64_t)position), state->mask.rate};
        for (each.done = 0; each.done < queries; each.done += each.shape.rows) {
            each.asking = (state->how.firsts ? sequence : start + each.done) * self->width + column;
            each.shape = (chances){MIN(queries_together(length), queries - each.done), length,
                                   roundup(length, CHANCES_STEP), 1 / sqrtf((float)each.width)};
            pass(&each);
        }
    }
}

static void heads_forward(nn_value *self, nn_rows part) {
    for_blocks(self, part, block_forward);
}

static void heads_backward(nn_value *self, nn_rows part) {
    for_blocks(self, part, block_backward);
}

static void for_all_heads(nn_value *self, nn_pass *pass) {
    attention *state = self->state;
    state->room =
        NN_NEW(self->tape, float, state->sheet *SHEETS *nn_threads(self->tape, state->work));
    nn_spread(self, pass, state->packed.count * state->how.count, state->work);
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
                       nn_heads how) {
    static const nn_operation operation = {attention_forward, attention_backward,
                                           .reads_inputs = true, .whole_forward = true,
                                           .whole_backward = true};
    nn_tape *tape = queries->tape;
    int32_t rows = keys->rows;
    int32_t width = keys->width;
    assert(packed.starts[0] == 0 && packed.starts[packed.count] == rows && width % how.count == 0);
    assert(queries->rows == (how.firsts ? packed.count : rows) && queries->width == width);
    assert(values->rows == rows && values->width == width);
    attention *state = NN_STATE(tape, attention, .packed = packed, .how = how);
    if (nn_tape_mode(tape) == NN_TRAINING)
        state->mask = (dropout_mask){nn_draw(tape), (float)how.dropout};
    for (int32_t at = 0; at < packed.count; at++) {
        int32_t length = packed.starts[at + 1] - packed.starts[at];
        assert(length > 0 || !how.firsts);
        if (length == 0)
            continue;
        int64_t together = MIN(length, queries_together(length));
        state->work += (int64_t)length * (how.firsts ? 2 : length + 1) * width / 2;
        state->sheet = MAX(state->sheet, together * roundup(length, CHANCES_STEP));
    }
    return nn_apply(&operation, queries->rows, width, NN_INPUTS(queries, keys, values), state);
}
