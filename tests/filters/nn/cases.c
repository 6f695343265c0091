/* To test a new operation, add a function and a row. Widths such as 19 and 83 leave a tail after
 * the vectors of every level. */

#include "tests/filters/nn/cases.h"

#include "filters/nn/sight.h"
#include "tests/filters/nn/awkward.h"

#define CASE(name, result)                                                                         \
    static nn_value *name##_case(const operands *given) {                                          \
        nn_value *a = given->a, *b = given->b, *c = given->c;                                      \
        (void)a, (void)b, (void)c;                                                                 \
        return result;                                                                             \
    }
#define ROW(name, ...)                                                                             \
    { #name, name##_case, __VA_ARGS__ }

#define LAYER(weights, bias) ((nn_layer){given->parameters[weights], given->parameters[bias]})
#define GRAPHS awkward_graphs(given->tape, true)

static const int32_t picks[] = {3, 0, 3, -1, 1};
static const float targets[] = {0, 1, 0.25F, 1, 0.6F, 0};
static const nn_sequences packed = {4, (const int32_t[]){0, 3, 3, 4, 9}};

static const int32_t chosen_rows[] = {3, 0, 1, 2};
static int64_t starts[] = {0, 2, 2, 5, 7};
static int32_t indices[] = {0, 3, 0, 3, 4, 0, 4};
static const sparse valued = {4, 5, starts, indices, (float[]){1, 2, 0.5F, -1, 3, 0.5F, 3}};
static const sparse ones = {3, 5, starts, indices, NULL};

static const nn_graph one_way = {
    {3, 3, (int64_t[]){0, 2, 2, 4}, (int32_t[]){1, 2, 0, 2}, (float[]){1, 2, 0.5F, -1}},
    {3, 3, (int64_t[]){0, 1, 2, 4}, (int32_t[]){2, 0, 0, 2}, (float[]){0.5F, 1, 2, -1}}};
static const nn_nodes ends = {2, (int32_t[]){0, 2}, (int32_t[]){0, -1, 1}};
static const int32_t partners[] = {1, 0, 2, 1};

static nn_norm norm_of(const operands *given) {
    nn_norm norm = nn_batch_norm_new(nn_network_new(given->memory, 0), "", given->a->width);
    norm.gain = given->parameters[1];
    norm.bias = given->parameters[2];
    return norm;
}

/* Releases what it can, so a backward pass that reads more than it declares is caught. */
static nn_value *block_case(const operands *given) {
    nn_value *input = nn_scale(given->a, 0.5F);
    nn_value *hidden = nn_dense(nn_add(input, input), LAYER(1, 2), ACTIVATION_GELU);
    nn_value *gate = nn_activate(nn_normalize(hidden), ACTIVATION_SIGMOID);
    return nn_release_between(input, nn_add(input, nn_multiply(gate, hidden)));
}

/* Its three sets of vectors are one, and so are its two matrices. */
static nn_value *gat_of(const operands *given, bool averaged, double dropout, activation kind) {
    nn_parameter *const *own = given->parameters;
    nn_gat_layer layer = {own[2]->rows, averaged, own[1], own[2], own[2], own[2], own[1], own[3]};
    return nn_gat(given->a, GRAPHS, layer, dropout, kind);
}

/* Every window of its picture is the same, so no step of a weight changes which is the greatest. */
static nn_value *visual_case(const operands *given) {
    enum { SIDE = 11, SIZE = SIDE * SIDE * 3 };
    uint8_t *pixels = NN_NEW(given->tape, uint8_t, SIZE);
    for (int at = 0; at < SIZE; at++)
        pixels[at] = (uint8_t)(100 + 9 * (at % 3) + 20 * (at / 3 % SIDE % 2));
    const uint8_t *pictures[] = {pixels, pixels, pixels, pixels};
    nn_convolution layer = {SIDE, 4, given->parameters[0], given->parameters[1]};
    return nn_visual_sequence(given->tape, pictures, packed, layer);
}

/* The text is its own visual sequence. */
static nn_value *gate_case(const operands *given) {
    nn_gate_layer layer = {LAYER(1, 2), LAYER(3, 2), .beta = 2};
    return nn_gate(given->a, given->a, layer);
}

CASE(dense, nn_dense(a, LAYER(1, 2), ACTIVATION_NONE))
CASE(dense_relu, nn_dense(a, LAYER(1, 2), ACTIVATION_RELU))
CASE(dense_gelu, nn_dense(a, LAYER(1, 2), ACTIVATION_GELU))
CASE(dense_to_one, nn_dense(a, LAYER(1, 2), ACTIVATION_SIGMOID))
CASE(dense_wide, nn_dense(a, LAYER(1, 2), ACTIVATION_TANH))
CASE(dense_tall, nn_dense(a, LAYER(1, 2), ACTIVATION_TANH))
CASE(dense_without_bias, nn_dense(a, LAYER(1, 2), ACTIVATION_LEAKY_RELU))
CASE(sparse, nn_sparse_dense(given->tape, &valued, chosen_rows, 4, LAYER(0, 1), ACTIVATION_TANH))
CASE(sparse_ones, nn_sparse_dense(given->tape, &ones, NULL, 3, LAYER(0, 1), ACTIVATION_NONE))
CASE(sparse_by_rows, sparse_case(given))
CASE(products, nn_products(a, b))
CASE(products_with_itself, nn_products(a, a))
CASE(times, nn_times(a, b))
CASE(orthogonal, nn_orthogonal(nn_scale(a, 0.3F)))
CASE(pour, nn_pour((nn_value *[]){a, b, a}, 3, 3))
CASE(gather, nn_gather(nn_scale(a, 2), picks, COUNT_OF(picks)))
CASE(embed, nn_embed(given->tape, given->parameters[0], picks, COUNT_OF(picks)))
CASE(concatenate, nn_concatenate((nn_value *[]){a, b, a}, 3))
CASE(relu, nn_activate(a, ACTIVATION_RELU))
CASE(leaky_relu, nn_activate(a, ACTIVATION_LEAKY_RELU))
CASE(sigmoid, nn_activate(nn_scale(a, 3), ACTIVATION_SIGMOID))
CASE(tanh, nn_activate(nn_scale(a, 2), ACTIVATION_TANH))
CASE(gelu, nn_activate(nn_scale(a, 2), ACTIVATION_GELU))
CASE(add, nn_add_scaled(nn_add(a, b), b, -3))
CASE(multiply, nn_multiply(nn_multiply(a, a), b))
CASE(dropout, nn_dropout(a, 0.3))
CASE(dot, nn_dot(a, b))
CASE(cosine, nn_dot(nn_normalize(a), nn_normalize(b)))
CASE(normalize, nn_normalize(a))
CASE(layer_norm, nn_layer_norm(a, norm_of(given)))
CASE(batch_norm, nn_batch_norm(a, norm_of(given)))
CASE(attention, nn_attention(a, b, c, packed, (nn_heads){2}))
CASE(attention_with_dropout, nn_attention(a, a, a, packed, (nn_heads){3, 0.3}))
CASE(couples, nn_couple_attention(a, 2))
CASE(couples_of_a_vector, couples_case(given))
CASE(layer_norm_of_two_vectors, layer_norm_case(given))
CASE(layer_norm_with_a_tail, layer_norm_case(given))
CASE(sum, nn_sum(a))
CASE(mean, nn_mean(a))
CASE(l2, nn_l2(a, 0.1F))
CASE(squared_error, nn_squared_error(a, targets))
CASE(logit_cross_entropy, nn_logit_cross_entropy(nn_scale(a, 4), targets))
CASE(cross_entropy, nn_cross_entropy(nn_activate(a, ACTIVATION_SIGMOID), targets, 0.3F))
CASE(propagate, nn_propagate(a, &one_way, NULL))
CASE(propagate_to_some, nn_propagate(a, &one_way, &ends))
CASE(scale_rows, nn_scale_rows(a, targets))
CASE(interact, nn_interact(a, nn_propagate(a, &one_way, NULL), LAYER(1, 2), 0))
CASE(interact_with_dropout, nn_interact(a, nn_activate(a, ACTIVATION_TANH), LAYER(1, 2), 0.3))
CASE(pair_dots, nn_pair_dots(a, chosen_rows, partners, 4, 0.7F))
CASE(log_partition, nn_log_partition(a, b, targets, 2, 1.5F))
CASE(log_partition_in_blocks, log_partition_case(given))
CASE(log_partition_with_idle_keys, log_partition_case(given))
CASE(bpr, nn_bpr(a, b))
CASE(dense_joined,
     nn_dense_joined((nn_value *[]){a, nn_scale(a, 2), a}, 3, LAYER(1, 2), ACTIVATION_TANH))
CASE(dense_joined_to_one, dense_joined_case(given))
CASE(elu, nn_activate(nn_scale(a, 2), ACTIVATION_ELU))
CASE(gcn, nn_gcn(a, GRAPHS, LAYER(1, 2), ACTIVATION_ELU))
CASE(sage_sampled, nn_sage(a, GRAPHS, LAYER(1, 2), 1, ACTIVATION_NONE))
CASE(chebyshev, nn_chebyshev(a, GRAPHS, LAYER(1, 2), 4, ACTIVATION_NONE))
CASE(gat, gat_of(given, false, 0, ACTIVATION_TANH))
CASE(gat_with_dropout, gat_of(given, false, 0.3, ACTIVATION_GELU))
CASE(gat_averaged, gat_of(given, true, 0, ACTIVATION_NONE))
CASE(pool_mean, nn_pool(a, packed, NN_POOL_MEAN))
CASE(pool_max, nn_pool(a, packed, NN_POOL_MAX))
CASE(sampled_softmax, nn_sampled_softmax(a, b, awkward_sample()))

const operation_case operation_cases[] = {
    ROW(dense, {{7, 3}, {3, 19}, {1, 19}}),
    ROW(dense_relu, {{3, 2}, {2, 4}, {1, 4}}),
    ROW(dense_gelu, {{3, 2}, {2, 4}, {1, 4}}),
    ROW(dense_to_one, {{7, 5}, {5, 1}, {1, 1}}),
    ROW(dense_wide, {{13, 5}, {5, 83}, {1, 83}}),
    ROW(dense_tall, {{1100, 2}, {2, 2}, {1, 2}}),
    ROW(dense_without_bias, {{3, 2}, {2, 4}}),
    ROW(sparse, {{5, 3}, {1, 3}}),
    ROW(sparse_ones, {{5, 83}}),
    ROW(sparse_by_rows, {{5, 3}, {1, 3}}, .by_rows = true),
    ROW(products, {{3, 4}, {5, 4}}),
    ROW(products_with_itself, {{3, 4}}),
    ROW(times, {{3, 4}, {4, 5}}),
    ROW(orthogonal, {{5, 5}}),
    ROW(pour, {{3, 2}, {1, 3}}),
    ROW(gather, {{4, 3}}),
    ROW(embed, {{4, 3}}, .by_rows = true),
    ROW(concatenate, {{3, 2}, {3, 3}}),
    ROW(relu, {{1, 19}}),
    ROW(leaky_relu, {{1, 19}}),
    ROW(sigmoid, {{1, 19}}),
    ROW(tanh, {{1, 19}}),
    ROW(gelu, {{1, 19}}),
    ROW(add, {{3, 2}, {3, 2}}),
    ROW(multiply, {{3, 2}, {3, 2}}),
    ROW(dropout, {{5, 19}}),
    ROW(dot, {{3, 4}, {3, 4}}),
    ROW(cosine, {{3, 4}, {3, 4}}),
    ROW(normalize, {{2, 19}}),
    ROW(layer_norm, {{3, 5}, {1, 5}, {1, 5}}),
    ROW(batch_norm, {{5, 3}, {1, 3}, {1, 3}}),
    ROW(attention, {{9, 4}, {9, 4}, {9, 4}}),
    ROW(attention_with_dropout, {{9, 6}}),
    ROW(couples, {{4, 66}}),
    ROW(couples_of_a_vector, {{4, 48}}),
    ROW(layer_norm_of_two_vectors, {{3, 16}, {1, 16}, {1, 16}}),
    ROW(layer_norm_with_a_tail, {{3, 19}, {1, 19}, {1, 19}}),
    ROW(sum, {{3, 2}}),
    ROW(mean, {{3, 2}}),
    ROW(l2, {{3, 2}}),
    ROW(squared_error, {{3, 2}}),
    ROW(logit_cross_entropy, {{6, 1}}),
    ROW(cross_entropy, {{6, 1}}),
    ROW(propagate, {{3, 83}}),
    ROW(propagate_to_some, {{3, 19}}),
    ROW(scale_rows, {{6, 3}}),
    ROW(interact, {{3, 4}, {8, 5}, {1, 5}}),
    ROW(interact_with_dropout, {{130, 2}, {4, 3}, {1, 3}}),
    ROW(pair_dots, {{4, 19}}),
    ROW(log_partition, {{5, 3}, {5, 3}}),
    ROW(log_partition_in_blocks, {{260, 2}, {6, 2}}),
    ROW(log_partition_with_idle_keys, {{1, 19}, {4, 19}}),
    ROW(bpr, {{3, 1}, {6, 1}}),
    ROW(dense_joined, {{7, 3}, {9, 4}, {1, 4}}),
    ROW(dense_joined_to_one, {{7, 1}, {3, 1}, {1, 1}}),
    ROW(elu, {{1, 19}}),
    ROW(gcn, {{8, 3}, {5, 4}, {1, 4}}),
    ROW(sage_sampled, {{8, 3}, {8, 4}, {1, 4}}),
    ROW(chebyshev, {{8, 3}, {14, 4}, {1, 4}}),
    ROW(gat, {{8, 3}, {3, 16}, {1, 16}, {1, 16}}),
    ROW(gat_with_dropout, {{8, 3}, {3, 8}, {4, 2}, {1, 8}}),
    ROW(gat_averaged, {{8, 3}, {3, 57}, {3, 19}, {1, 19}}),
    ROW(pool_mean, {{9, 3}}),
    ROW(pool_max, {{9, 19}}),
    ROW(sampled_softmax, {{3, 1}, {3, 5}}),
    ROW(visual, {{6, 75}, {1, 6}}),
    ROW(gate, {{7, 3}, {6, 3}, {1, 3}, {3, 3}}),
    ROW(block, {{3, 4}, {4, 4}, {1, 4}}),
    {0},
};
