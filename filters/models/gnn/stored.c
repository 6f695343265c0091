/* The stored form: the design's fields under their own names, with `depth` lines under
 * layers/; `visitors` i4 [items]; the parameters under network/; and the facts under facts/. */

#include "filters/models/gnn/stored.h"

#include "filters/models/factors.h"
#include "filters/models/saved.h"

void gnn_store(const gnn_network *network, const parts *known, parts *weights) {
    SCRATCH(scratch);
    const gnn_design *design = &network->design;
    parts_put_number(weights, "depth", design->layers.count);
    for (int at = 0; at < design->layers.count; at++)
        parts_put_text(weights, text_format(scratch, "layers/%d", at), design->layers.values[at]);
    parts_put_number(weights, "graph", design->graph);
    parts_put_number(weights, "objective", design->objective);
    parts_put_number(weights, "head", design->head);
    parts_put_number(weights, "factors", (double)design->factors);
    parts_put_number(weights, "most_visits", (double)design->most_visits);
    parts_put(weights, "visitors", ELEMENT_I32, SHAPE(network->places->rows), network->visitors);
    nn_network_put(network->parameters, parts_child(weights, "network"));
    parts_put_all(parts_child(weights, "facts"), known);
}

static status get_design(arena *memory, const parts *weights, gnn_design *found) {
    int32_t depth, graph, objective, head, factors, most_visits; // NOLINT(*-isolate-declaration)
    TRY(saved_integer(weights, "depth", 0, MOST_LAYERS, &depth));
    TRY(saved_integer(weights, "graph", 0, GRAPH_STAR, &graph));
    TRY(saved_integer(weights, "objective", 0, OBJECTIVE_LABEL, &objective));
    TRY(saved_integer(weights, "head", 0, HEAD_REGRESSION, &head));
    TRY(saved_integer(weights, "factors", 1, MOST_FACTORS, &factors));
    TRY(saved_integer(weights, "most_visits", 1, MOST_VISITS, &most_visits));
    *found = (gnn_design){.layers = {depth, NEW(memory, const char *, depth + 1)},
                          .graph = (visit_graph_form)graph,
                          .objective = (gnn_objective)objective,
                          .head = (gnn_head)head,
                          .factors = factors,
                          .most_visits = most_visits};
    for (int at = 0; at < found->layers.count; at++)
        TRY(parts_get_text(weights, text_format(memory, "layers/%d", at),
                           &found->layers.values[at]));
    return OK;
}

static status get_visitors(const parts *weights, int32_t users, gnn_network *network) {
    const tensor *stored;
    TRY(parts_get(weights, "visitors", ELEMENT_I32, SHAPE(network->places->rows), &stored));
    network->visitors = stored->data;
    for (int32_t item = 0; item < network->places->rows; item++)
        if (network->visitors[item] < 0 || network->visitors[item] > users)
            return refuse("the part '%s' holds an impossible count", stored->name);
    return OK;
}

status gnn_open(arena *memory, const parts *weights, int32_t users, int32_t items,
                gnn_network *opened) {
    gnn_design design;
    facts *known = NEW(memory, facts, 1);
    TRY(get_design(memory, weights, &design));
    TRY(facts_load(memory, parts_child(weights, "facts"), users, items, known));
    nn_network *parameters = nn_network_open(memory, parts_child(weights, "network"));
    TRY(gnn_network_new(parameters, &design, known, opened));
    return get_visitors(weights, users, opened);
}
