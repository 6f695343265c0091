/* Compares with what PyTorch gave. A script that uses reference.py writes a JSON file of matrices:
 * CASE/weights/NAME, CASE/gradients/NAME and CASE/OUTPUT. A vector is a column. For a whole model:
 *
 *     parts *expected = parts_child(reference_read(memory, "tests/.../dmf.json"), "binary");
 *     nn_network *network = nn_network_open(memory, parts_child(expected, "weights"));
 *     ...declare the parameters, make a tape, run the forward pass...
 *     reference_expect(expected, "scores", scores);
 *     nn_backward(loss, 1);
 *     reference_expect_gradients(expected, tape);
 */
#pragma once

#include "filters/nn/tape.h"

/* The path is from the repository's root, where the tests run. Every part is f4 [rows, width]. */
parts *reference_read(arena *memory, const char *path);

/* Each fails the test unless the shapes agree, and the numbers to 2 parts in 10^5 of the largest.
 */
void reference_expect(const parts *expected, const char *name, const nn_value *found);
/* For every parameter of the tape's network that is not fixed. */
void reference_expect_gradients(const parts *expected, const nn_tape *tape);
/* For every parameter, against the part of its name. */
void reference_expect_weights(const parts *expected, const nn_network *network);

/* A parameter's whole gradient: [rows, width] */
float *gradient_of(arena *memory, const nn_tape *tape, const nn_parameter *parameter);

/* A loss in which each number of a result weighs differently: sin(its position + 1). */
double reference_weight(int64_t position);
nn_value *reference_loss(nn_value *result);
