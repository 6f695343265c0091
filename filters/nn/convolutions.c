/* The layers that are a product with the graph and then one matrix, and self-attention. */

#include "filters/nn/convolutions.h"

#include "filters/nn/wiring.h"

#include <assert.h>

/* The layer over these blocks and the edges' means. blocks: [count + 1], whose last is spare */
static nn_value *transformed(nn_value **blocks, int count, nn_graphs *graphs, nn_layer layer,
                             activation kind) {
    if (graphs->edges.width > 0)
        blocks[count++] = nn_graphs_edge_means(graphs);
    for (; count > NN_MOST_BLOCKS; count -= NN_MOST_BLOCKS - 1) {
        blocks[NN_MOST_BLOCKS - 1] = nn_concatenate(blocks, NN_MOST_BLOCKS);
        blocks += NN_MOST_BLOCKS - 1;
    }
    return nn_dense_joined(blocks, count, layer, kind);
}

/* Gives `output`, after releasing all that was made since `first`, and `first` too. */
static nn_value *released_from(nn_value *first, nn_value *output) {
    nn_release(first);
    return nn_release_between(first, output);
}

nn_layer nn_gcn_new(nn_network *network, const char *name, nn_sizes of) {
    return nn_chebyshev_new(network, name, of, 1);
}

nn_value *nn_gcn(nn_value *input, nn_graphs *graphs, nn_layer layer, activation kind) {
    nn_value *received = nn_propagate(input, nn_graphs_weighed(graphs, NN_SYMMETRIC), NULL);
    return released_from(received,
                         transformed((nn_value *[]){received, NULL}, 1, graphs, layer, kind));
}

nn_layer nn_sage_new(nn_network *network, const char *name, nn_sizes of) {
    return nn_chebyshev_new(network, name, of, 2);
}

nn_value *nn_sage(nn_value *input, nn_graphs *graphs, nn_layer layer, int32_t neighbors,
                  activation kind) {
    nn_graphs *heard = nn_graphs_sampled(graphs, neighbors);
    nn_value *mean = nn_propagate(input, nn_graphs_weighed(heard, NN_MEAN), NULL);
    return released_from(mean,
                         transformed((nn_value *[]){input, mean, NULL}, 2, heard, layer, kind));
}

nn_layer nn_chebyshev_new(nn_network *network, const char *name, nn_sizes of, int terms) {
    return nn_layer_new(network, name, terms * of.inputs + of.edge_width, of.outputs);
}

nn_value *nn_chebyshev(nn_value *input, nn_graphs *graphs, nn_layer layer, int terms,
                       activation kind) {
    assert(terms >= 1);
    nn_value **blocks = NN_NEW(input->tape, nn_value *, terms + 1);
    blocks[0] = input;
    if (terms == 1)
        return transformed(blocks, 1, graphs, layer, kind);
    const nn_graph *laplacian = nn_graphs_weighed(graphs, NN_LAPLACIAN);
    nn_value *first = blocks[1] = nn_propagate(input, laplacian, NULL);
    for (int at = 2; at < terms; at++) {
        nn_value *twice = nn_scale(nn_propagate(blocks[at - 1], laplacian, NULL), 2);
        blocks[at] = nn_add_scaled(twice, blocks[at - 2], -1);
    }
    return released_from(first, transformed(blocks, terms, graphs, layer, kind));
}

static nn_layer inner_layer(nn_network *network, const char *name, const char *inner,
                            int32_t inputs, int32_t outputs) {
    return nn_layer_new(network, text_format(network->memory, "%s/%s", name, inner), inputs,
                        outputs);
}

nn_self_attention_layer nn_self_attention_new(nn_network *network, const char *name, nn_sizes of,
                                              int heads) {
    nn_self_attention_layer self = {heads};
    self.queries = inner_layer(network, name, "queries", of.inputs, of.outputs);
    self.keys.weights = nn_weights_new(network, name, "keys/weights", of.inputs, of.outputs);
    self.values = inner_layer(network, name, "values", of.inputs, of.outputs);
    self.output = inner_layer(network, name, "output", of.outputs, of.outputs);
    return self;
}

nn_value *nn_self_attention(nn_value *input, const nn_graphs *graphs, nn_self_attention_layer layer,
                            double dropout, activation kind) {
    nn_value *queries = nn_dense(input, layer.queries, ACTIVATION_NONE);
    nn_value *keys = nn_dense(input, layer.keys, ACTIVATION_NONE);
    nn_value *values = nn_dense(input, layer.values, ACTIVATION_NONE);
    nn_value *mixed =
        nn_attention(queries, keys, values, graphs->members, (nn_heads){layer.heads, dropout});
    return released_from(queries, nn_dense(mixed, layer.output, kind));
}
