/* NGCF's layer. As separate operations it would pass over a large graph's rows some thirty times;
 * here each chunk of rows goes through every step while it is in the cache. */

#include "filters/math/floats.h"
#include "filters/math/layers/activation.h"
#include "filters/math/matrix.h"
#include "filters/math/multiply.h"
#include "filters/nn/extend.h"
#include "filters/nn/graph.h"

#include <assert.h>
#include <sys/param.h>

enum { CHUNK_ROWS = 126, WORK_PER_NUMBER = 16 };
enum { OWN, RECEIVED, WEIGHTS, BIAS };
enum { SUM, PRODUCT, TERMS };

typedef struct {
    dropout_mask mask;
    int64_t chunk_size; /* numbers */
    float *terms;       /* [shares, TERMS, chunk_size] */
    float *transposed;  /* [TERMS, outputs, width]: the weights, for the way back */
    float *partials;    /* [shares, TERMS * width + 1, outputs]: gradients of weights and bias */
} interaction;

static int64_t work_of(const nn_value *self) {
    return (int64_t)self->rows * self->width * WORK_PER_NUMBER;
}

static int64_t partial_size(const nn_value *self) {
    return ((int64_t)self->inputs[WEIGHTS]->rows + 1) * self->width;
}

static nn_rows chunk_at(nn_rows part, int32_t first) {
    return (nn_rows){first, first + MIN(CHUNK_ROWS, part.end - first), part.share};
}

static float *term_of(const nn_value *self, nn_rows chunk, int term) {
    const interaction *with = self->state;
    return with->terms + (chunk.share * TERMS + term) * with->chunk_size;
}

static void find_terms(const nn_value *self, nn_rows chunk) {
    const float *own = nn_row(self->inputs[OWN], chunk.first);
    const float *received = nn_row(self->inputs[RECEIVED], chunk.first);
    int64_t size = nn_size(self->inputs[OWN], chunk);
    floats_blend(term_of(self, chunk, SUM), own, 1, received, 1, size, false);
    floats_multiply(term_of(self, chunk, PRODUCT), own, received, size, false);
}

static void drop(const nn_value *self, nn_rows chunk, float *numbers) {
    dropout_mask mask = ((const interaction *)self->state)->mask;
    if (mask.rate > 0)
        floats_drop(numbers, numbers, mask, (int64_t)chunk.first * self->width,
                    nn_size(self, chunk), false);
}

static void rows_forward(nn_value *self, nn_rows part) {
    int32_t width = self->inputs[OWN]->width;
    for (int32_t first = part.first; first < part.end; first += CHUNK_ROWS) {
        nn_rows chunk = chunk_at(part, first);
        float *out = nn_row(self, first);
        find_terms(self, chunk);
        for (int64_t term = 0; term < TERMS; term++)
            multiply((multiplication){
                .rows = chunk.end - first,
                .depth = width,
                .width = self->width,
                .left = strided_rows(term_of(self, chunk, (int)term), width),
                .right = strided_rows(nn_row(self->inputs[WEIGHTS], term * width), self->width),
                .bias = term == 0 ? self->inputs[BIAS]->values : NULL,
                .add = term > 0,
                .out = out});
        activation_apply(ACTIVATION_LEAKY_RELU, out, out, nn_size(self, chunk));
        drop(self, chunk, out);
    }
}

static void forward(nn_value *self, nn_rows all) {
    nn_spread(self, rows_forward, all.end, work_of(self));
}

/* Adds to the gradient of a term's weights, and then replaces the term by its own gradient. */
static void term_backward(const nn_value *self, nn_rows chunk, int term) {
    const interaction *with = self->state;
    int32_t width = self->inputs[OWN]->width;
    int64_t offset = (int64_t)term * width * self->width;
    strided slopes = strided_rows(nn_slope(self, chunk.first), self->width);
    multiply((multiplication){.rows = width,
                              .depth = chunk.end - chunk.first,
                              .width = self->width,
                              .left = strided_columns(term_of(self, chunk, term), width),
                              .right = slopes,
                              .out = with->partials + chunk.share * partial_size(self) + offset,
                              .add = true});
    multiply((multiplication){.rows = chunk.end - chunk.first,
                              .depth = self->width,
                              .width = width,
                              .left = slopes,
                              .right = strided_rows(with->transposed + offset, width),
                              .out = term_of(self, chunk, term)});
}

/* Either input's gradient is that of the sum, plus that of the product times the other input. */
static void input_backward(const nn_value *self, nn_rows chunk, nn_value *input,
                           const nn_value *other) {
    int64_t size = nn_size(input, chunk);
    float *slopes = nn_slope(input, chunk.first);
    floats_multiply(slopes, term_of(self, chunk, PRODUCT), nn_row(other, chunk.first), size,
                    input->begun);
    floats_scale(slopes, term_of(self, chunk, SUM), 1, size, true);
}

static void rows_backward(nn_value *self, nn_rows part) {
    const interaction *with = self->state;
    float *bias_sums = with->partials + (part.share + 1) * partial_size(self) - self->width;
    for (int32_t first = part.first; first < part.end; first += CHUNK_ROWS) {
        nn_rows chunk = chunk_at(part, first);
        float *slopes = nn_slope(self, first);
        drop(self, chunk, slopes);
        activation_chain(ACTIVATION_LEAKY_RELU, slopes, nn_row(self, first), nn_size(self, chunk));
        floats_add_rows(bias_sums, slopes, chunk.end - first, self->width);
        find_terms(self, chunk);
        for (int term = 0; term < TERMS; term++)
            term_backward(self, chunk, term);
        for (int side = OWN; side <= RECEIVED; side++)
            if (self->inputs[side]->learns)
                input_backward(self, chunk, self->inputs[side], self->inputs[RECEIVED - side]);
    }
}

static void backward(nn_value *self, nn_rows all) {
    interaction *with = self->state;
    nn_value *weights = self->inputs[WEIGHTS];
    nn_value *bias = self->inputs[BIAS];
    int32_t width = self->inputs[OWN]->width;
    int shares = nn_threads(self->tape, work_of(self));
    int64_t size = partial_size(self);
    with->partials = NN_ZEROS(self->tape, float, shares *size);
    with->transposed = NN_NEW(self->tape, float, size);
    for (int64_t term = 0; term < TERMS; term++)
        matrix_transpose(&(matrix){width, self->width, nn_row(weights, term * width)},
                         with->transposed + term * width * self->width);

    nn_spread(self, rows_backward, all.end, work_of(self));
    for (int share = 0; share < shares; share++) {
        const float *partial = with->partials + share * size;
        if (weights->learns)
            floats_scale(nn_sums(weights), partial, 1, size - self->width, true);
        if (bias->learns)
            floats_scale(nn_sums(bias), partial + size - self->width, 1, self->width, true);
    }
}

nn_value *nn_interact(nn_value *own, nn_value *received, nn_layer layer, double dropout) {
    static const nn_operation interacting = {forward,
                                             backward,
                                             .reads_inputs = true,
                                             .reads_result = true,
                                             .whole_forward = true,
                                             .whole_backward = true};
    nn_tape *tape = own->tape;
    assert(own->rows == received->rows && own->width == received->width);
    assert(layer.weights->rows == TERMS * own->width && layer.bias);
    interaction *state =
        NN_STATE(tape, interaction, .chunk_size = (int64_t)MIN(own->rows, CHUNK_ROWS) * own->width);
    state->terms = NN_NEW(tape, float, state->chunk_size *TERMS *nn_threads(tape, INT64_MAX));
    if (dropout > 0 && nn_tape_mode(tape) == NN_TRAINING)
        state->mask = (dropout_mask){nn_draw(tape), (float)dropout};
    return nn_apply(&interacting, own->rows, layer.weights->width,
                    NN_INPUTS(own, received, nn_use(tape, layer.weights), nn_use(tape, layer.bias)),
                    state);
}
