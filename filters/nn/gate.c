/* The Multimodal Adaptation Gate. */

#include "filters/math/floats.h"
#include "filters/math/vector.h"
#include "filters/nn/extend.h"
#include "filters/nn/sight.h"

#include <math.h>

#define LENGTH_MARGIN 1e-6F

enum { TEXT, SHIFT };

typedef struct {
    float beta;
} bound;

nn_gate_layer nn_gate_new(nn_network *network, const char *name, int32_t text, int32_t visual,
                          bool normalised) {
    arena *memory = network->memory;
    nn_gate_layer self = {.normalised = normalised, .beta = 1};
    self.gate = nn_layer_new(network, text_format(memory, "%s/gate", name), visual + text, text);
    self.shift = nn_layer_new(network, text_format(memory, "%s/shift", name), visual, text);
    if (normalised)
        self.norm = nn_layer_norm_new(network, text_format(memory, "%s/norm", name), text);
    return self;
}

typedef struct {
    float text;  /* |e| */
    float shift; /* |h|, or 1 if that is 0 */
    float share; /* a */
} lengths;

static lengths lengths_of(const nn_value *self, int32_t row) {
    const float *text = nn_row(self->inputs[TEXT], row);
    const float *shift = nn_row(self->inputs[SHIFT], row);
    lengths of = {sqrtf(vector_dot(text, text, self->width)),
                  sqrtf(vector_dot(shift, shift, self->width))};
    of.shift = of.shift == 0 ? 1 : of.shift;
    of.share = fminf(1, ((bound *)self->state)->beta * of.text / (of.shift + LENGTH_MARGIN));
    return of;
}

static void shift_forward(nn_value *self, nn_rows part) {
    for (int32_t row = part.first; row < part.end; row++)
        floats_blend(nn_row(self, row), nn_row(self->inputs[TEXT], row), 1,
                     nn_row(self->inputs[SHIFT], row), lengths_of(self, row).share, self->width,
                     false);
}

/* With y = e + a h and a below 1:  da/de = a e / |e|^2,  da/dh = -a h / (|h| (|h| + 1e-6)). */
static void shift_backward(nn_value *self, nn_rows part) {
    nn_value *text = self->inputs[TEXT];
    nn_value *shift = self->inputs[SHIFT];
    for (int32_t row = part.first; row < part.end; row++) {
        lengths of = lengths_of(self, row);
        const float *slopes = nn_slope(self, row);
        float pull =
            of.share < 1 ? of.share * vector_dot(slopes, nn_row(shift, row), self->width) : 0;
        if (text->learns)
            floats_blend(nn_slope(text, row), slopes, 1, nn_row(text, row),
                         of.text > 0 ? pull / of.text / of.text : 0, self->width, text->begun);
        if (shift->learns)
            floats_blend(nn_slope(shift, row), slopes, of.share, nn_row(shift, row),
                         -pull / of.shift / (of.shift + LENGTH_MARGIN), self->width, shift->begun);
    }
}

nn_value *nn_gate(nn_value *text, nn_value *visual, nn_gate_layer layer) {
    static const nn_operation shifting = {shift_forward, shift_backward, .reads_inputs = true};
    nn_value *gate = nn_dense_joined((nn_value *[]){visual, text}, 2, layer.gate, ACTIVATION_RELU);
    nn_value *shift = nn_multiply(gate, nn_dense(visual, layer.shift, ACTIVATION_NONE));
    nn_value *result = nn_apply(&shifting, text->rows, text->width, NN_INPUTS(text, shift),
                                NN_STATE(text->tape, bound, layer.beta));
    if (layer.normalised)
        result = nn_layer_norm(result, layer.norm);
    result = nn_release_between(gate, nn_dropout(result, layer.dropout));
    nn_release(gate);
    return result;
}

static nn_value *see_all(nn_value *tokens, const uint8_t *const *pictures, nn_sequences packed,
                         nn_convolution convolution, nn_gate_layer gate) {
    nn_value *visual = nn_visual_sequence(tokens->tape, pictures, packed, convolution);
    nn_value *result = nn_gate(tokens, visual, gate);
    nn_release(visual);
    return result;
}

nn_value *nn_see(nn_value *tokens, const uint8_t *const *pictures, nn_sequences packed,
                 nn_convolution convolution, nn_gate_layer gate) {
    nn_tape *tape = tokens->tape;
    const uint8_t **present = NN_NEW(tape, const uint8_t *, packed.count);
    int32_t *starts = NN_ZEROS(tape, int32_t, packed.count + 1);
    int32_t *taken = NN_NEW(tape, int32_t, tokens->rows);
    int32_t *places = NN_NEW(tape, int32_t, tokens->rows); /* among the tokens, then the shifted */
    int32_t count = 0;
    int32_t rows = 0;
    for (int32_t at = 0; at < packed.count; at++) {
        for (int32_t row = packed.starts[at]; row < packed.starts[at + 1]; row++) {
            places[row] = pictures[at] ? tokens->rows + rows : row;
            if (pictures[at])
                taken[rows++] = row;
        }
        if (pictures[at]) {
            present[count++] = pictures[at];
            starts[count] = rows;
        }
    }
    if (rows == 0)
        return tokens;
    nn_sequences pictured = {count, starts};
    if (rows == tokens->rows)
        return see_all(tokens, present, pictured, convolution, gate);
    nn_value *some = nn_gather(tokens, taken, rows);
    nn_value *shifted = see_all(some, present, pictured, convolution, gate);
    nn_value *both = nn_pour((nn_value *[]){tokens, shifted}, 2, tokens->width);
    nn_value *result = nn_release_between(some, nn_gather(both, places, tokens->rows));
    nn_release(some);
    return result;
}
