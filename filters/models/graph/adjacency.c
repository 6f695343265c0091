#include "filters/models/graph/adjacency.h"

#include "filters/math/codes.h"

#include <float.h>
#include <math.h>

const char *const normalization_names[] = {"symmetric", "mean", NULL};

static int32_t *numbered(arena *memory, const table *rows, const char *name, dictionary *ids) {
    const column *given = table_find(rows, name);
    return codes_copy_to(memory, given->codes, rows->rows, given->words, ids);
}

static status screen_edges(events *self, const sparse *liked, bool keep_others) {
    int64_t strangers = 0;
    int64_t weightless = 0;
    int64_t unweighted = 0;
    int64_t others = 0;
    for (int64_t row = 0; row < self->count; row++) {
        double weight = self->values ? self->values[row] : 1;
        if (weight < 0 || weight > FLT_MAX)
            return refuse("row %s has a weight of %g, outside 0 to %g", text_count(row + 1).text,
                          weight, FLT_MAX);
        bool stranger = self->users[row] == NO_CODE || self->items[row] == NO_CODE;
        bool other = !stranger && weight != 0 && events_entry(self, liked, row) < 0;
        strangers += stranger;
        weightless += !stranger && weight == 0;
        others += other;
        if (stranger || weight == 0 || (other && !keep_others))
            self->users[row] = NO_CODE;
        else
            unweighted += isnan(weight) != 0;
    }
    report_rows("skipped", strangers,
                "of the graph whose user or item is not in the training rows");
    report_rows("skipped", weightless, "of the graph with a weight of 0");
    report_rows("took", unweighted, "of the graph without a weight as weighing 1");
    report_rows(keep_others ? "kept" : "skipped", others,
                "of the graph whose pair is not liked in the training rows; %s",
                keep_others ? "make sure that no test pair is among them"
                            : "they might be test pairs, and `extra_edges: true` keeps them");
    return OK;
}

/* Normalising undoes any common factor. This one makes a new user's strengths comparable. */
static void match_strengths(sparse *edges, const sparse *liked) {
    double weights = 0;
    double strengths = 0;
    int64_t unjoined = 0;
    for (int32_t user = 0; user < liked->rows; user++) {
        FOR_ENTRIES (at, edges, user)
            weights += edges->values[at];
        FOR_ENTRIES (at, liked, user) {
            strengths += sparse_value(liked, at);
            unjoined += sparse_find(edges, user, liked->indices[at]) < 0;
        }
    }
    double factor =
        (strengths / (double)sparse_entries(liked)) / (weights / (double)sparse_entries(edges));
    for (int64_t at = 0; at < sparse_entries(edges); at++)
        edges->values[at] = (float)fmax(edges->values[at] * factor, FLT_MIN);
    if (unjoined)
        report_note("the graph lacks %s of the liked pairs, which are still learned from",
                    text_count(unjoined).text);
}

static bool all_alike(const sparse *self) {
    for (int64_t at = 1; at < sparse_entries(self); at++)
        if (sparse_value(self, at) != sparse_value(self, 0))
            return false;
    return true;
}

status edges_read(arena *memory, const table *rows, const training *data, bool keep_others,
                  sparse *edges) {
    SCRATCH(scratch);
    const sparse *liked = &data->taken.liked;
    const column *weights = table_find(rows, "weight");
    events given = {.count = rows->rows,
                    .users = numbered(scratch, rows, "user", data->users),
                    .items = numbered(scratch, rows, "item", data->items),
                    .values = weights ? weights->numbers : NULL};
    TRY(screen_edges(&given, liked, keep_others));
    *edges = events_merge(memory, &given, (feedback){FEEDBACK_COUNT}, liked->rows, liked->columns);
    if (sparse_entries(edges) == 0)
        return refuse("none of its %s edges can be used; build it from the training rows",
                      text_count(rows->rows).text);
    report_rows("merged", events_used(&given) - sparse_entries(edges),
                "of the graph with another of the same user and item: weights add up");
    if (all_alike(edges) && !all_alike(liked))
        report_note("the graph's edges all weigh the same, so the counts play no part in training; "
                    "build it with the model's feedback");
    match_strengths(edges, liked);
    return OK;
}

sparse edges_without_held(arena *memory, const sparse *edges, const sparse *all,
                          const sparse *kept) {
    sparse rest = sparse_new(memory, edges->rows, edges->columns, sparse_entries(edges), true);
    int64_t count = 0;
    for (int32_t user = 0; user < edges->rows; rest.starts[++user] = count) {
        bool intact = sparse_length(kept, user) == sparse_length(all, user);
        FOR_ENTRIES (at, edges, user) {
            int32_t item = edges->indices[at];
            rest.indices[count] = item;
            rest.values[count] = sparse_value(edges, at);
            count +=
                intact || sparse_find(all, user, item) < 0 || sparse_find(kept, user, item) >= 0;
        }
    }
    return rest;
}

static int32_t *places_in(arena *memory, const int32_t *order, int32_t count, int32_t first) {
    int32_t *places = NEW(memory, int32_t, count);
    for (int32_t at = 0; at < count; at++)
        places[order[at]] = first + at;
    return places;
}

numbering numbering_new(arena *memory, const sparse *liked) {
    community_order order = communities_find(memory, liked);
    return (numbering){liked->rows, liked->columns, order,
                       places_in(memory, order.rows, liked->rows, 0),
                       places_in(memory, order.columns, liked->columns, liked->rows)};
}

/* [[0, edges], [edges', 0]], by node. */
static sparse both_ways(arena *memory, const sparse *edges, const numbering *nodes) {
    SCRATCH(scratch);
    sparse by_user = sparse_take(scratch, edges, nodes->order.rows, nodes->users);
    sparse by_item = sparse_transpose(scratch, &by_user);
    by_item = sparse_take(scratch, &by_item, nodes->order.columns, nodes->items);
    by_user = sparse_transpose(scratch, &by_item);
    sparse joined = sparse_stack(memory, &by_user, &by_item);
    joined.columns = joined.rows;
    for (int64_t at = 0; at < sparse_entries(edges); at++)
        joined.indices[at] += nodes->users;
    return joined;
}

/* [nodes]: (degree + added)^-power, or 0 where that sum is 0. */
static float *discounts(arena *memory, const sparse *joined, double added, double power) {
    float *found = NEW(memory, float, joined->rows);
    for (int32_t node = 0; node < joined->rows; node++) {
        double degree = added;
        FOR_ENTRIES (at, joined, node)
            degree += sparse_value(joined, at);
        found[node] = degree > 0 ? (float)pow(degree, -power) : 0;
    }
    return found;
}

adjacency adjacency_new(arena *memory, const sparse *edges, const numbering *nodes,
                        normalization kind) {
    sparse joined = both_ways(memory, edges, nodes);
    double power = receiver_power(kind);
    const float *receiving = discounts(memory, &joined, 0, power);
    const float *sending = discounts(memory, &joined, 0, 1 - power);
    adjacency self = {.to_newcomer = discounts(memory, &joined, 1, 1 - power)};
    self.graph.incoming = sparse_scaled(memory, &joined, receiving, sending);
    self.graph.outgoing = kind == NORMALIZE_SYMMETRIC
                              ? self.graph.incoming
                              : sparse_scaled(memory, &joined, sending, receiving);
    arena_free(joined.values);
    return self;
}

double adjacency_bytes(double nodes, double edges) {
    enum { PER_NODE = 80, PER_EDGE = 64 };
    return nodes * PER_NODE + edges * PER_EDGE;
}
