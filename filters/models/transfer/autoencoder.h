/* DDTCDR's embeddings: code = tanh(input encoder), learned so that a linear decoder restores the
 * input with the least squared error. */
#pragma once

#include "filters/math/matrix.h"
#include "filters/nn/network.h"

/* Sets the weights of `encoder`. The loss is reported as `curve`. */
status autoencoder_fit(const matrix *inputs, nn_layer encoder, const char *curve, uint64_t seed);
