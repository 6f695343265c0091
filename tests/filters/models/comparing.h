/* What the comparisons of whole models with PyTorch share. */
#pragma once

#include "filters/models/neural.h"
#include "tests/filters/nn/reference.h"

#include <criterion/criterion.h>

static inline void take_weights(const nn_network *network, const parts *weights) {
    for (int at = 0; at < network->count; at++) {
        const nn_parameter *each = network->parameters[at];
        const tensor *given;
        cr_assert_eq(
            parts_get(weights, each->name, ELEMENT_F32, SHAPE(each->rows, each->width), &given), OK,
            "%s", error_message());
        memcpy(each->values, given->data, tensor_bytes(given));
    }
}

/* Each query's score of each item, as a column, by the way that a saved model answers. */
static inline void expect_scores(const neural_model *net, int32_t users, const queries *asked,
                                 const parts *expected) {
    arena *memory = asked->memory;
    int32_t items = asked->taken.seen.columns;
    int32_t count = asked->count * items;
    parts *weights = parts_new(memory);
    net->store(net->lesson.context, weights);
    model fitted = {.memory = memory,
                    .users = &(dictionary){.count = users},
                    .items = &(dictionary){.count = items}};
    cr_assert_eq(net->kind->load(&fitted, weights), OK, "%s", error_message());
    sparse pairs = sparse_new(memory, asked->count, items, count, false);
    for (int32_t at = 0; at < count; at++) {
        pairs.starts[at / items + 1] = at + 1;
        pairs.indices[at] = at % items;
    }
    float *scores = NEW(memory, float, count);
    net->kind->score(&fitted, asked, &pairs, scores);
    reference_expect(expected, "scores", &(nn_value){.rows = count, .width = 1, .values = scores});
}
