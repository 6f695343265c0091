/* Pictures as a second sense for a text encoder: a convolution and max-pooling make a visual
 * sequence, and the Multimodal Adaptation Gate (Rahman et al. 2020) shifts each token by it. */
#pragma once

#include "filters/nn/operations.h"

enum { NN_SMALLEST_PICTURE = 7 };

typedef struct {
    int32_t side;          /* of the pictures */
    int32_t width;         /* of a pooled map, flattened: 576 for a side of 100 */
    nn_parameter *kernels; /* NAME/kernels [maps, 5 * 5 * 3]: rows, columns, colours */
    nn_parameter *bias;    /* NAME/bias [1, maps] */
} nn_convolution;

nn_convolution nn_convolution_new(nn_network *network, const char *name, int32_t side,
                                  int32_t maps);
/* ImageNet's normalisation, a 5x5 convolution of stride 2, ReLU and 2x2 max-pooling. Token i of a
 * sequence gets map i of its picture, so no sequence is longer than there are maps.
 * pictures: [packed.count], each [side, side, 3] in RGB; the result: [tokens, layer.width] */
nn_value *nn_visual_sequence(nn_tape *tape, const uint8_t *const *pictures, nn_sequences packed,
                             nn_convolution layer);

typedef struct {
    nn_layer gate;  /* NAME/gate [visual + text, text] */
    nn_layer shift; /* NAME/shift [visual, text] */
    nn_norm norm;   /* NAME/norm, if `normalised` */
    bool normalised;
    /* These may be set at any time. */
    float beta;     /* the longest shift, as a share of the token's length; 1 at first */
    double dropout; /* 0 at first */
} nn_gate_layer;

nn_gate_layer nn_gate_new(nn_network *network, const char *name, int32_t text, int32_t visual,
                          bool normalised);
/*     h = relu([visual, text] gate) * (visual shift)
 *     a = min(1, beta |text| / (|h| + 1e-6)), where an |h| of 0 counts as 1
 *     the result = dropout(norm(text + a h)), which has the shape of `text` */
nn_value *nn_gate(nn_value *text, nn_value *visual, nn_gate_layer layer);

/* Both in turn. A sequence whose picture is NULL keeps its rows of `tokens`, bit for bit; if all
 * are NULL, the result is `tokens` itself. */
nn_value *nn_see(nn_value *tokens, const uint8_t *const *pictures, nn_sequences packed,
                 nn_convolution convolution, nn_gate_layer gate);
