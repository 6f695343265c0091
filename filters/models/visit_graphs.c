#include "filters/models/visit_graphs.h"

#include <math.h>

const char *const visit_graph_names[] = {"clique", "star", NULL};

int64_t visit_graph_entries(visit_graph_form form, int32_t places) {
    return (int64_t)places * (form == GRAPH_STAR ? 2 : places - 1);
}

static float weight_of(const itinerary *traveller, int32_t visit) {
    return traveller->weights ? traveller->weights[visit] : 1.0F;
}

static void copy_row(float *to, int64_t row, const float *from, int64_t source, int32_t width) {
    if (from && width > 0)
        memcpy(to + row * width, from + source * width, (size_t)width * sizeof(float));
}

/* The next node, with no edges yet. */
static int32_t add_node(visit_graphs *self, int32_t item) {
    int32_t node = self->edges.rows++;
    self->items[node] = item;
    self->edges.starts[node + 1] = self->edges.starts[node];
    return node;
}

/* Joins the latest node to another, and gives the entry. */
static int64_t add_edge(visit_graphs *self, int32_t other, float weight) {
    int64_t entry = self->edges.starts[self->edges.rows]++;
    self->edges.indices[entry] = other;
    self->edges.values[entry] = weight;
    return entry;
}

static void add_clique(visit_graphs *self, const itinerary *traveller) {
    int32_t first = self->edges.rows;
    for (int32_t visit = 0; visit < traveller->count; visit++) {
        int32_t node = add_node(self, traveller->items[visit]);
        copy_row(self->node_features, node, traveller->values, visit, self->node_width);
        for (int32_t other = 0; other < traveller->count; other++)
            if (other != visit)
                add_edge(self, first + other,
                         (weight_of(traveller, visit) + weight_of(traveller, other)) / 2);
    }
}

static void add_visit(visit_graphs *self, int32_t other, const itinerary *traveller,
                      int32_t visit) {
    int64_t entry = add_edge(self, other, weight_of(traveller, visit));
    copy_row(self->edge_features, entry, traveller->values, visit, self->edge_width);
}

static void add_star(visit_graphs *self, const itinerary *traveller) {
    int32_t centre = add_node(self, NO_CODE);
    copy_row(self->node_features, centre, traveller->profile, 0, self->node_width);
    for (int32_t visit = 0; visit < traveller->count; visit++)
        add_visit(self, centre + 1 + visit, traveller, visit);
    for (int32_t visit = 0; visit < traveller->count; visit++) {
        add_node(self, traveller->items[visit]);
        add_visit(self, centre, traveller, visit);
    }
}

visit_graphs visit_graphs_build(arena *memory, visit_graph_form form, const itinerary *travellers,
                                int32_t count, int32_t value_width, int32_t profile_width) {
    bool star = form == GRAPH_STAR;
    visit_graphs self = {.count = count,
                         .firsts = NEW(memory, int32_t, count + 1),
                         .node_width = star ? profile_width : value_width,
                         .edge_width = star ? value_width : 0};
    int64_t entries = 0;
    for (int32_t at = 0; at < count; at++) {
        self.firsts[at + 1] = self.firsts[at] + travellers[at].count + star;
        entries += visit_graph_entries(form, travellers[at].count);
    }
    int32_t nodes = self.firsts[count];
    self.items = NEW(memory, int32_t, nodes);
    self.node_features = NEW(memory, float, (int64_t)nodes *self.node_width);
    self.edge_features = NEW(memory, float, entries *self.edge_width);
    self.edges = (sparse){.columns = nodes,
                          .starts = NEW(memory, int64_t, nodes + 1),
                          .indices = NEW(memory, int32_t, entries),
                          .values = NEW(memory, float, entries)};
    for (int32_t at = 0; at < count; at++)
        (star ? add_star : add_clique)(&self, &travellers[at]);
    return self;
}

status visit_values(arena *memory, const table *rows, const events *visits, const sparse *seen,
                    const char *const *names, int32_t width, float **values) {
    int64_t pairs = sparse_entries(seen);
    *values = NEW(memory, float, pairs *width);
    for (int32_t at = 0; at < width; at++) {
        SCRATCH(scratch);
        column *source;
        double *numbers;
        TRY(table_require(rows, names[at], &source));
        TRY(table_numbers(scratch, rows, source, &numbers));
        double *sums = NEW(scratch, double, pairs);
        int64_t *counts = NEW(scratch, int64_t, pairs);
        for (int64_t row = 0; row < visits->count; row++) {
            int64_t pair = events_entry(visits, seen, row);
            if (pair < 0 || isnan(numbers[row]))
                continue;
            sums[pair] += numbers[row];
            counts[pair]++;
        }
        for (int64_t pair = 0; pair < pairs; pair++)
            (*values)[pair * width + at] =
                counts[pair] ? (float)(sums[pair] / (double)counts[pair]) : NAN;
    }
    return OK;
}
