/* graph.clique and graph.star: a small graph from each user's visits. */

#include "filters/models/visit_graphs.h"
#include "pipes/sharing.h"

#include <math.h>

enum { BLOCK_ENTRIES = 1 << 16 };

/* The columns that are emitted. The values follow, and then the profile. */
enum { USER, NODE, NEIGHBOR, ITEM, WEIGHT, VALUES };
static const char *const fixed_names[] = {"user", "node", "neighbor", "item", "weight", NULL};

typedef struct {
    text_list values;
    const char *weight;
    text_list profile;
    int64_t most_visits;
} settings;

static const option clique_options[] = {
    OPTION_LIST(settings, values, .help = "the columns of numbers to put on each item's node"),
    OPTION_TEXT(settings, weight, NULL,
                .help =
                    "the column whose mean over an edge's two ends is its weight; unset means 1"),
    OPTION_INT(settings, most_visits, 0,
               .help = "join at most this many of a user's items, since edges grow as their "
                       "square; 0 means all"),
    {0},
};

static const option star_options[] = {
    OPTION_LIST(settings, values, .help = "the columns of numbers to put on each edge"),
    OPTION_TEXT(settings, weight, NULL, .help = "the column that weighs an edge; unset means 1"),
    OPTION_LIST(settings, profile,
                .help = "the columns to put on the user's node, from the user's first row; add "
                        "them to the log with clean.join"),
    {0},
};

typedef struct {
    const settings *with;
    visit_graph_form form;
    table *log;
    sparse seen;     /* [users, items] */
    float *values;   /* [entries of seen, with->values.count] */
    float *weights;  /* [entries of seen], or NULL */
    table *profiles; /* a row for each user */
} source;

static status check(const outline *self) {
    const settings *with = self->settings;
    for (int at = 0; at < with->values.count + with->profile.count; at++) {
        int in_profile = at - with->values.count;
        const char *name =
            in_profile < 0 ? with->values.values[at] : with->profile.values[in_profile];
        if (text_position(fixed_names, name) >= 0)
            return refuse("a graph has a column '%s' of its own; rename yours with clean.select",
                          name);
    }
    return OK;
}

static status read_profiles(arena *memory, const events *visits, source *from) {
    SCRATCH(scratch);
    table *described = table_new(scratch);
    table_resize(described, from->log->rows);
    for (int at = 0; at < from->with->profile.count; at++) {
        column *found;
        TRY(table_require(from->log, from->with->profile.values[at], &found));
        table_share(described, found->name, found);
    }
    int64_t *firsts = NEW(scratch, int64_t, from->seen.rows);
    for (int64_t row = visits->count - 1; row >= 0; row--)
        if (visits->users[row] != NO_CODE)
            firsts[visits->users[row]] = row;
    from->profiles = table_take(memory, described, firsts, from->seen.rows);
    return OK;
}

static status read_source(stage *self, source *from) {
    const settings *with = from->with;
    arena *memory = stage_arena(self);
    events visits;
    TRY(stage_read(self, "rows", &from->log));
    TRY(events_read(memory, from->log, FEEDBACK_BINARY, false, &visits));
    from->seen = events_merge(memory, &visits, (feedback){FEEDBACK_BINARY, NAN},
                              table_find(from->log, "user")->words->count,
                              table_find(from->log, "item")->words->count);
    report_rows("merged", events_used(&visits) - sparse_entries(&from->seen),
                "with another of the same user and item, by the means of their values");
    TRY(visit_values(memory, from->log, &visits, &from->seen, with->values.values,
                     with->values.count, &from->values));
    if (with->weight)
        TRY(visit_values(memory, from->log, &visits, &from->seen, &with->weight, 1,
                         &from->weights));
    return read_profiles(memory, &visits, from);
}

/* How many of the user's items are in their graph. */
static int32_t places_of(const source *from, int32_t user) {
    int32_t all = sparse_length(&from->seen, user);
    int64_t most = from->with->most_visits;
    return most > 0 && most < all ? (int32_t)most : all;
}

static visit_graphs build(arena *memory, const source *from, int32_t first, int32_t end) {
    int32_t width = from->with->values.count;
    itinerary *travellers = NEW(memory, itinerary, end - first);
    for (int32_t user = first; user < end; user++) {
        int64_t start = from->seen.starts[user];
        travellers[user - first] =
            (itinerary){places_of(from, user), from->seen.indices + start,
                        from->values + start * width, from->weights ? from->weights + start : NULL};
    }
    /* A profile may hold text, so it joins the rows later. */
    return visit_graphs_build(memory, from->form, travellers, end - first, width, 0);
}

/* The rows of some graphs, as they are written. */
typedef struct {
    table *rows;
    int64_t count;
    int64_t *described; /* [rows]: the user whose profile it has, or -1 */
} listing;

static listing listing_new(arena *memory, const source *from, int64_t count) {
    table *rows = table_new(memory);
    table_resize(rows, count);
    table_add(rows, "user", COLUMN_TEXT, table_find(from->log, "user")->words);
    table_add(rows, "node", COLUMN_INTEGER, NULL);
    table_add(rows, "neighbor", COLUMN_INTEGER, NULL);
    table_add(rows, "item", COLUMN_TEXT, table_find(from->log, "item")->words);
    table_add(rows, "weight", COLUMN_NUMBER, NULL)->single = true;
    for (int at = 0; at < from->with->values.count; at++)
        table_add(rows, from->with->values.values[at], COLUMN_NUMBER, NULL)->single = true;
    return (listing){rows, .described = NEW(memory, int64_t, count)};
}

/* Gives the row, in which all else is missing. features: [width] */
static int64_t add_row(listing *self, int32_t user, int32_t node, const float *features,
                       int32_t width) {
    int64_t row = self->count++;
    column **columns = self->rows->columns;
    for (int at = NEIGHBOR; at < self->rows->width; at++)
        column_set_missing(columns[at], row);
    columns[USER]->codes[row] = user;
    columns[NODE]->integers[row] = node;
    for (int32_t at = 0; at < width; at++)
        columns[VALUES + at]->numbers[row] = features[at];
    self->described[row] = -1;
    return row;
}

static void list_graph(listing *self, const visit_graphs *batch, int32_t graph, int32_t user) {
    column **columns = self->rows->columns;
    int32_t first = batch->firsts[graph];
    int32_t end = batch->firsts[graph + 1];
    for (int32_t node = first; node < end; node++) {
        int64_t row =
            add_row(self, user, node - first,
                    batch->node_features + (int64_t)node * batch->node_width, batch->node_width);
        columns[ITEM]->codes[row] = batch->items[node];
        self->described[row] = batch->items[node] == NO_CODE ? user : -1;
    }
    for (int32_t node = first; node < end; node++) {
        FOR_ENTRIES (at, &batch->edges, node) {
            if (batch->edges.indices[at] < node)
                continue;
            int64_t row = add_row(self, user, node - first,
                                  batch->edge_features + at * batch->edge_width, batch->edge_width);
            columns[NEIGHBOR]->integers[row] = batch->edges.indices[at] - first;
            columns[WEIGHT]->numbers[row] = batch->edges.values[at];
        }
    }
}

static status emit_block(stage *self, const source *from, int32_t first, int32_t end) {
    SCRATCH(scratch);
    visit_graphs batch = build(scratch, from, first, end);
    listing list = listing_new(scratch, from, batch.edges.rows + sparse_entries(&batch.edges) / 2);
    for (int32_t user = first; user < end; user++)
        list_graph(&list, &batch, user - first, user);
    const table *profiles = table_take(scratch, from->profiles, list.described, list.count);
    for (int at = 0; at < profiles->width; at++)
        table_share(list.rows, profiles->columns[at]->name, profiles->columns[at]);
    return stage_emit(self, "graphs", list.rows);
}

static status run(stage *self) {
    source from = {stage_settings(self), *(const visit_graph_form *)stage_filter(self)->data};
    TRY(read_source(self, &from));
    int64_t places = 0;
    int64_t edges = 0;
    int32_t end = 0;
    do {
        int32_t first = end;
        int64_t entries = 0;
        for (; end < from.seen.rows && entries < BLOCK_ENTRIES; end++) {
            places += places_of(&from, end);
            entries += visit_graph_entries(from.form, places_of(&from, end));
        }
        if (entries / 2 > BLOCK_ENTRIES)
            TRY(memory_require((double)entries * (32.0 + 8.0 * from.with->values.count),
                               "the graph of one user"));
        TRY(emit_block(self, &from, first, end));
        edges += entries / 2;
    } while (end < from.seen.rows);
    report_rows("left out", sparse_entries(&from.seen) - places, "beyond `most_visits`");
    int64_t nodes = places + (from.form == GRAPH_STAR ? from.seen.rows : 0);
    report_note("made %s graphs to draw or export, with %s nodes and %s edges",
                text_count(from.seen.rows).text, text_count(nodes).text, text_count(edges).text);
    return OK;
}

#define DETAILS                                                                                    \
    "Rows with one user and item are one visit, with the means of their values. Each graph's "     \
    "nodes come first, then each of its edges once. The run's report draws the first graphs, and " \
    "write.graphml exports them. No model reads them: train.gnn hides other visits at each step, " \
    "so it builds such graphs itself, by its own options."

const filter graph_clique = {
    .name = "graph.clique",
    .summary = "Build a graph to draw or export for each user, joining every two of their items",
    .details = DETAILS,
    .inputs = PORTS({"rows", "interactions", "the visits"}),
    .outputs = PORTS({"graphs", "graphs", "the nodes and edges, user by user"}),
    .options = clique_options,
    .check = check,
    .run = run,
    .data = &(const visit_graph_form){GRAPH_CLIQUE},
    .sharing = SHARED_BY_ROUND(),
};

const filter graph_star = {
    .name = "graph.star",
    .summary = "Build a graph to draw or export for each user, joining them to their items",
    .details = DETAILS,
    .inputs = PORTS({"rows", "interactions", "the visits"}),
    .outputs = PORTS({"graphs", "graphs", "the nodes and edges, user by user"}),
    .options = star_options,
    .check = check,
    .run = run,
    .data = &(const visit_graph_form){GRAPH_STAR},
    .sharing = SHARED_BY_ROUND(),
};
