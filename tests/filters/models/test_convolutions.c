/* LightGCN and NGCF against PyTorch, with the same weights; convolutions.py has the other side. */

#include "filters/models/graph/convolution.h"
#include "tests/filters/models/comparing.h"

#include <criterion/criterion.h>
#include <math.h>

enum { USERS = 4, ITEMS = 5, ASKED = USERS + 1 };

/* The last row is a user who was not in training. */
static const sparse everyone = {ASKED, ITEMS, (int64_t[]){0, 2, 5, 6, 8, 10},
                                (int32_t[]){0, 2, 0, 1, 4, 1, 0, 3, 1, 3},
                                (float[]){5, 3, 4, 4, 2, 5, 3, 5, 2, 1}};

/* PyTorch's tables have the users and then the items by number. */
static void put_in_node_order(arena *memory, const parts *branch, const numbering *nodes) {
    const tensor *given;
    cr_assert_eq(parts_get(branch, "table", ELEMENT_F32, SHAPE(USERS + ITEMS, ANY_LENGTH), &given),
                 OK);
    size_t bytes = given->shape.lengths[1] * sizeof(float);
    const char *before = arena_copy(memory, given->data, tensor_bytes(given));
    for (int32_t row = 0; row < USERS + ITEMS; row++) {
        int32_t node = row < USERS ? nodes->user_nodes[row] : nodes->item_nodes[row - USERS];
        memcpy((char *)given->data + node * bytes, before + row * bytes, bytes);
    }
}

static void compare(const convolution_design *design, objective_kind loss, normalization kind) {
    SCRATCH(memory);
    parts *expected = parts_child(reference_read(memory, "tests/filters/models/convolutions.json"),
                                  text_format(memory, "%s %s %s", design->kind->name,
                                              objective_names[loss], normalization_names[kind]));
    convolution_settings with = {.shared = {.loop.l2 = 0.1, .negatives = ITEMS},
                                 .factors = 3,
                                 .layers = 3,
                                 .loss = loss,
                                 .temperature = 0.4,
                                 .popularity = 0.5,
                                 .normalization = kind};
    sparse liked = sparse_slice(memory, &everyone, 0, USERS);
    training data = {.memory = memory, .taken = {liked, liked}};
    numbering nodes = numbering_new(memory, &liked);
    put_in_node_order(memory, parts_child(expected, "weights"), &nodes);
    put_in_node_order(memory, parts_child(expected, "gradients"), &nodes);

    neural_model net = convolution_trainer(memory, design, &data, &with, NULL);
    take_weights(net.lesson.network, parts_child(expected, "weights"));
    net.read(net.lesson.context, memory, &data.taken);
    queries asked = {.memory = memory,
                     .count = ASKED,
                     .users = (int32_t[]){0, 1, 2, 3, NO_CODE},
                     .taken = {everyone, everyone}};
    expect_scores(&net, USERS, &asked, expected);

    neural_batch batch = {.count = 3,
                          .negatives = 2,
                          .users = (const int32_t[]){1, 0, 1},
                          .items = (const int32_t[]){0, 0, 4, 2, 4, 3, 3, 1, 2},
                          .draws = &(generator){1}};
    nn_tape *tape = nn_tape_new(memory, net.lesson.network, NN_TRAINING, 1);
    nn_value *value = net.loss(net.lesson.context, tape, &batch);
    reference_expect(expected, "value", value);
    nn_backward(value, 1);
    reference_expect_gradients(expected, tape);
}

Test(convolutions, lightgcn_matches_pytorch) {
    compare(&lightgcn_design, OBJECTIVE_SOFTMAX, NORMALIZE_MEAN);
    compare(&lightgcn_design, OBJECTIVE_BPR, NORMALIZE_SYMMETRIC);
}

Test(convolutions, ngcf_matches_pytorch) {
    compare(&ngcf_design, OBJECTIVE_SOFTMAX, NORMALIZE_MEAN);
    compare(&ngcf_design, OBJECTIVE_BPR, NORMALIZE_SYMMETRIC);
}

/* When all scores are equal, the sum over the catalogue is known, whichever items are drawn. */
Test(convolutions, a_few_negatives_stand_for_the_whole_catalogue) {
    SCRATCH(memory);
    training data = {.memory = memory, .taken = {everyone, everyone}};
    convolution_settings with = {
        .shared.negatives = 2, .factors = 3, .layers = 1, .temperature = 1e6};
    neural_model net = convolution_trainer(memory, &lightgcn_design, &data, &with, NULL);
    net.read(net.lesson.context, memory, &data.taken);
    neural_batch batch = {
        .count = 1, .users = &(int32_t){0}, .items = &(int32_t){2}, .draws = &(generator){1}};
    nn_tape *tape = nn_tape_new(memory, net.lesson.network, NN_TRAINING, 1);
    cr_assert_lt(fabs(net.loss(net.lesson.context, tape, &batch)->values[0] - log(1 + ITEMS)),
                 1e-4);
}

Test(convolutions, held_out_pairs_leave_the_edges_and_others_stay) {
    SCRATCH(memory);
    sparse all = {1, ITEMS, (int64_t[]){0, 3}, (int32_t[]){0, 1, 2}};
    sparse kept = {1, ITEMS, (int64_t[]){0, 2}, (int32_t[]){0, 2}};
    sparse edges = {1, ITEMS, (int64_t[]){0, 3}, (int32_t[]){1, 2, 4}, (float[]){7, 8, 9}};
    sparse rest = edges_without_held(memory, &edges, &all, &kept);
    cr_assert_eq(sparse_entries(&rest), 2);
    cr_assert_arr_eq(rest.indices, ((int32_t[]){2, 4}), 2 * sizeof(int32_t));
    cr_assert_arr_eq(rest.values, ((float[]){8, 9}), 2 * sizeof(float));
}

/* In a graph of separate pairs, a node's layer 1 is its partner's layer 0, or nothing. */
Test(convolutions, a_dropped_node_sends_nothing_and_the_others_more) {
    enum { PAIRS = 500 };
    SCRATCH(memory);
    sparse pairs = sparse_new(memory, PAIRS, PAIRS, PAIRS, false);
    for (int32_t at = 0; at < PAIRS; at++) {
        pairs.starts[at + 1] = at + 1;
        pairs.indices[at] = at;
    }
    convolution net = convolution_new(
        nn_network_new(memory, 1), &lightgcn_design,
        &(convolution_settings){.factors = 1, .layers = 1, .node_dropout = 0.2}, 2 * PAIRS);
    net.nodes = numbering_new(memory, &pairs);
    net.joined = adjacency_new(memory, &pairs, &net.nodes, NORMALIZE_SYMMETRIC);
    for (nn_mode mode = NN_SCORING; mode <= NN_TRAINING; mode++) {
        nn_value *layers[2];
        convolution_layers(&net, nn_tape_new(memory, net.network, mode, 1), NULL, layers);
        int silent = 0;
        for (int32_t at = 0; at < PAIRS; at++) {
            float ratio = layers[1]->values[net.nodes.user_nodes[at]] /
                          layers[0]->values[net.nodes.item_nodes[at]];
            silent += ratio == 0;
            cr_assert(ratio == 0 || fabs(ratio - (mode == NN_TRAINING ? 1.25 : 1)) < 1e-6);
        }
        cr_assert(mode == NN_TRAINING ? silent > 70 && silent < 130 : silent == 0);
    }
}
