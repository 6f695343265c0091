/* graph.bipartite: one weighted edge for each pair of user and liked item. */

#include "filters/math/calendar.h"
#include "filters/models/meaning.h"
#include "pipes/sharing.h"

#include <float.h>
#include <math.h>
#include <sys/param.h>

enum { BLOCK_USERS = 1 << 10 };

typedef struct {
    feedback_kind feedback;
    double relevant_from;
    double half_life;
} settings;

static const option options[] = {
    OPTION_CHOICE(settings, feedback, "binary", .choices = feedback_names,
                  .help = "what a row means, as for a model; counts give weights of "
                          "log2(1 + total), and a low rating gives no edge"),
    OPTION_REAL(settings, relevant_from, UNSET, .min = -INFINITY,
                .help = "lowest rating that makes an edge; unset means the middle of the scale"),
    OPTION_REAL(settings, half_life, UNSET, .above = true,
                .help = "days in which an edge loses half its weight; unset means never"),
    {0},
};

static status check(const outline *self) {
    const settings *with = self->settings;
    return feedback_check((feedback){with->feedback, with->relevant_from});
}

/* Weighs each edge by the age of its latest row. One without a time is as old as the oldest. */
static void fade(arena *memory, sparse *edges, const events *rows, double half_life) {
    int64_t count = sparse_entries(edges);
    int64_t *latest = NEW(memory, int64_t, count);
    int64_t oldest = INT64_MAX;
    int64_t newest = NO_INTEGER;
    for (int64_t at = 0; at < count; at++)
        latest[at] = NO_INTEGER;
    for (int64_t row = 0; row < rows->count; row++) {
        int64_t time = rows->times[row];
        int64_t at = events_entry(rows, edges, row);
        if (at < 0 || time == NO_INTEGER)
            continue;
        latest[at] = MAX(latest[at], time);
        oldest = MIN(oldest, time);
        newest = MAX(newest, time);
    }
    float *faded = NEW(memory, float, count);
    for (int64_t at = 0; at < count; at++) {
        double days =
            fmax((double)newest - (double)MAX(latest[at], oldest), 0) / MICROSECONDS_PER_DAY;
        faded[at] = (float)fmax(sparse_value(edges, at) * exp2(-days / half_life), FLT_MIN);
    }
    edges->values = faded;
}

/* degrees: [items] */
static table *edge_rows(arena *memory, const table *log, const sparse *edges,
                        const int32_t *degrees, int32_t first, int32_t end) {
    table *rows = table_new(memory);
    table_resize(rows, edges->starts[end] - edges->starts[first]);
    column *users = table_add(rows, "user", COLUMN_TEXT, table_find(log, "user")->words);
    column *items = table_add(rows, "item", COLUMN_TEXT, table_find(log, "item")->words);
    column *weights = table_add(rows, "weight", COLUMN_NUMBER, NULL);
    column *user_degrees = table_add(rows, "user_degree", COLUMN_INTEGER, NULL);
    column *item_degrees = table_add(rows, "item_degree", COLUMN_INTEGER, NULL);
    weights->single = true;
    for (int32_t user = first; user < end; user++) {
        FOR_ENTRIES (at, edges, user) {
            int64_t row = at - edges->starts[first];
            users->codes[row] = user;
            items->codes[row] = edges->indices[at];
            weights->numbers[row] = sparse_value(edges, at);
            user_degrees->integers[row] = sparse_length(edges, user);
            item_degrees->integers[row] = degrees[edges->indices[at]];
        }
    }
    return rows;
}

static status emit_edges(stage *self, const table *log, const sparse *edges) {
    int32_t *degrees = NEW(stage_arena(self), int32_t, edges->columns);
    int32_t users = 0;
    int32_t items = 0;
    for (int32_t user = 0; user < edges->rows; user++) {
        users += sparse_length(edges, user) > 0;
        FOR_ENTRIES (at, edges, user)
            items += degrees[edges->indices[at]]++ == 0;
    }
    report_note("joined %s users and %s items by %s edges", text_count(users).text,
                text_count(items).text, text_count(sparse_entries(edges)).text);
    int32_t first = 0;
    do {
        SCRATCH(block);
        int32_t end = first + MIN(BLOCK_USERS, edges->rows - first);
        TRY(stage_emit(self, "graph", edge_rows(block, log, edges, degrees, first, end)));
        first = end;
    } while (first < edges->rows);
    return OK;
}

static status run(stage *self) {
    const settings *with = stage_settings(self);
    arena *memory = stage_arena(self);
    table *log;
    TRY(stage_read(self, "rows", &log));
    feedback meaning = feedback_settle(log, (feedback){with->feedback, with->relevant_from});
    if (!isnan(with->half_life) && !table_find(log, "time"))
        return refuse("half_life needs a time column, and the rows have none");

    events rows;
    sparse seen;
    TRY(feedback_merge(memory, log, meaning, false, &rows, &seen));
    sparse edges = histories_from(memory, seen, meaning).liked;
    report_rows("dropped", sparse_entries(&seen) - sparse_entries(&edges), "rated below %g",
                meaning.relevant_from);
    if (!isnan(with->half_life))
        fade(memory, &edges, &rows, with->half_life);
    return emit_edges(self, log, &edges);
}

const filter graph_bipartite = {
    .name = "graph.bipartite",
    .summary = "Build the graph that joins each user to the items they liked",
    .details =
        "Each edge is a row: `user`, `item`, `weight`, and the number of edges at either end, "
        "`user_degree` and `item_degree`. So any filter of rows can prune or reweigh the "
        "graph on its way to train.lightgcn or train.ngcf, which normalise the weights "
        "that reach them. Build it from the training rows only.",
    .inputs = PORTS({"rows", "interactions", "the log"}),
    .outputs = PORTS({"graph", "graph", "the edges, user by user"}),
    .options = options,
    .check = check,
    .run = run,
    .sharing = SHARED_BY_ROUND(),
};
