/* write.graphml: write a graph, or many small ones side by side, as GraphML. */

#include "filters/math/codes.h"
#include "filters/math/digits.h"
#include "pipes/files.h"
#include "pipes/filter.h"
#include "pipes/schema.h"

#include <inttypes.h>

typedef struct {
    const char *path;
    const char *round;
} settings;

static const option options[] = {
    OPTION_OUTPUT(settings, path, "graph.graphml",
                  .help = "the file to write, under the run's output folder; - is standard output"),
    OPTION_TEXT(settings, round, NULL,
                .help = "the key of the round to write, such as final; by default the first"),
    {0},
};

/* A graph as two tables. Each column is an attribute, and node n is row n of `nodes`. */
typedef struct {
    table *nodes;
    table *edges;
    int64_t (*ends)[2]; /* [edges->rows] */
} graph;

typedef struct {
    FILE *file;
    int64_t replaced; /* characters that XML cannot hold */
} document;

/* The listed rows, without the columns named. */
static table *attributes_of(arena *memory, const table *rows, const int64_t *listed, int64_t count,
                            const char *const *left_out) {
    table *kept = table_new(memory);
    table_resize(kept, rows->rows);
    for (int at = 0; at < rows->width; at++)
        if (text_position(left_out, rows->columns[at]->name) < 0)
            table_share(kept, rows->columns[at]->name, rows->columns[at]);
    return table_take(memory, kept, listed, count);
}

/* Rows of the type `graph`: the users are the first nodes, and the items follow. */
static graph from_edges(arena *memory, const table *rows) {
    const column *users = table_find(rows, "user");
    const column *items = table_find(rows, "item");
    int32_t user_count = users->words->count;
    graph self = {table_new(memory),
                  .ends = arena_alloc(memory, (size_t)rows->rows, sizeof *self.ends)};
    table_resize(self.nodes, (int64_t)user_count + items->words->count);
    column *user_ids = table_add(self.nodes, "user", COLUMN_TEXT, users->words);
    column *item_ids = table_add(self.nodes, "item", COLUMN_TEXT, items->words);
    for (int64_t node = 0; node < self.nodes->rows; node++) {
        user_ids->codes[node] = node < user_count ? (int32_t)node : NO_CODE;
        item_ids->codes[node] = node < user_count ? NO_CODE : (int32_t)(node - user_count);
    }
    int64_t *listed = NEW(memory, int64_t, rows->rows);
    int64_t count = 0;
    for (int64_t row = 0; row < rows->rows; row++) {
        if (users->codes[row] == NO_CODE || items->codes[row] == NO_CODE)
            continue;
        self.ends[count][0] = users->codes[row];
        self.ends[count][1] = (int64_t)user_count + items->codes[row];
        listed[count++] = row;
    }
    self.edges = attributes_of(memory, rows, listed, count, NAMES("user", "item"));
    return self;
}

static int32_t find_node(dictionary *nodes, int32_t user, int64_t node, bool add) {
    const int64_t key[] = {user, node};
    span word = {(const char *)key, sizeof key};
    return add ? dictionary_add(nodes, word) : dictionary_find(nodes, word);
}

/* Rows of the type `graphs`, in any order. A filter of rows may have taken an edge's node away. */
static graph from_nodes_and_edges(arena *memory, const table *rows) {
    const int32_t *users = table_find(rows, "user")->codes;
    const int64_t *nodes = table_find(rows, "node")->integers;
    const int64_t *neighbors = table_find(rows, "neighbor")->integers;
    dictionary *known = dictionary_new(memory, "");
    int64_t *listed = NEW(memory, int64_t, rows->rows);
    for (int64_t row = 0; row < rows->rows; row++)
        if (neighbors[row] == NO_INTEGER)
            listed[find_node(known, users[row], nodes[row], true)] = row;
    graph self = {attributes_of(memory, rows, listed, known->count, NAMES("node", "neighbor")),
                  .ends = arena_alloc(memory, (size_t)rows->rows, sizeof *self.ends)};
    int64_t count = 0;
    for (int64_t row = 0; row < rows->rows; row++) {
        if (neighbors[row] == NO_INTEGER)
            continue;
        self.ends[count][0] = find_node(known, users[row], nodes[row], false);
        self.ends[count][1] = find_node(known, users[row], neighbors[row], false);
        if (self.ends[count][0] != NO_CODE && self.ends[count][1] != NO_CODE)
            listed[count++] = row;
    }
    self.edges = attributes_of(memory, rows, listed, count, NAMES("user", "node", "neighbor"));
    return self;
}

/* Viewers show `label`, and can colour by `type`. A column of either name stays as it is. */
static void describe_nodes(table *nodes) {
    const column *users = table_find(nodes, "user");
    const column *items = table_find(nodes, "item");
    column *labels =
        table_find(nodes, "label") ? NULL : table_add(nodes, "label", COLUMN_TEXT, NULL);
    column *types = table_find(nodes, "type") ? NULL : table_add(nodes, "type", COLUMN_TEXT, NULL);
    for (int64_t node = 0; node < nodes->rows; node++) {
        const column *ids = items->codes[node] == NO_CODE ? users : items;
        int32_t id = ids->codes[node];
        if (labels)
            labels->codes[node] =
                id == NO_CODE ? id : dictionary_add(labels->words, dictionary_word(ids->words, id));
        if (types)
            types->codes[node] = dictionary_add(types->words, span_of(ids->name));
    }
}

/* XML 1.0 has no way to write most control characters, U+FFFE or U+FFFF. */
static void write_text(document *self, span text) {
    for (size_t at = 0; at < text.length; at++) {
        unsigned char byte = (unsigned char)text.start[at];
        bool is_noncharacter = text.length - at >= 3 &&
                               memcmp(text.start + at, "\xef\xbf", 2) == 0 &&
                               (unsigned char)text.start[at + 2] >= 0xbe;
        if (byte && strchr("&<>\"\t\n\r", byte)) {
            fprintf(self->file, "&#%d;", byte);
        } else if (byte < ' ' || is_noncharacter) {
            fputs("\ufffd", self->file);
            self->replaced++;
            at += is_noncharacter ? 2 : 0;
        } else {
            putc_unlocked(byte, self->file);
        }
    }
}

static void write_keys(document *self, const char *element, const table *rows) {
    static const char *const types[] = {[COLUMN_TEXT] = "string",
                                        [COLUMN_INTEGER] = "long",
                                        [COLUMN_NUMBER] = "double",
                                        [COLUMN_TIME] = "string"};
    for (int at = 0; at < rows->width; at++) {
        const column *each = rows->columns[at];
        int64_t row = 0;
        while (row < rows->rows && column_missing(each, row))
            row++;
        if (row == rows->rows)
            continue;
        fprintf(self->file, "<key id=\"%c%d\" for=\"%s\" attr.type=\"%s\" attr.name=\"", *element,
                at, element, types[each->type]);
        write_text(self, span_of(each->name));
        fputs("\"/>\n", self->file);
    }
}

/* The row's values, and the end of its element. */
static void write_data(document *self, const char *element, const table *rows, int64_t row) {
    for (int at = 0; at < rows->width; at++) {
        const column *each = rows->columns[at];
        if (column_missing(each, row))
            continue;
        char digits[LONGEST_DIGITS];
        fprintf(self->file, "<data key=\"%c%d\">", *element, at);
        write_text(self, cell_as_text(each, row, digits));
        fputs("</data>", self->file);
    }
    fprintf(self->file, "</%s>\n", element);
}

static void write_graph(document *self, const graph *shown) {
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
          "<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n",
          self->file);
    write_keys(self, "node", shown->nodes);
    write_keys(self, "edge", shown->edges);
    fputs("<graph edgedefault=\"undirected\">\n", self->file);
    for (int64_t node = 0; node < shown->nodes->rows; node++) {
        fprintf(self->file, "<node id=\"n%" PRId64 "\">", node);
        write_data(self, "node", shown->nodes, node);
    }
    for (int64_t edge = 0; edge < shown->edges->rows; edge++) {
        fprintf(self->file, "<edge source=\"n%" PRId64 "\" target=\"n%" PRId64 "\">",
                shown->ends[edge][0], shown->ends[edge][1]);
        write_data(self, "edge", shown->edges, edge);
    }
    fputs("</graph>\n</graphml>\n", self->file);
}

static status run(stage *self) {
    const settings *with = stage_settings(self);
    const char *key = stage_round(self)->key;
    bool *written = stage_state(self, sizeof *written);
    if (*written || (with->round && !same(with->round, key)))
        return OK;
    *written = true;
    if (*key && !with->round)
        report_note("wrote the round %s alone; `round` chooses another", key);

    table *rows;
    TRY(stage_read(self, "graph", &rows));
    bool lists_nodes = table_find(rows, "node") && table_find(rows, "neighbor");
    if (lists_nodes)
        TRY(schema_check("graphs", rows));
    graph shown = (lists_nodes ? from_nodes_and_edges : from_edges)(stage_arena(self), rows);
    report_rows("dropped", rows->rows - shown.edges->rows - (lists_nodes ? shown.nodes->rows : 0),
                "that repeat a node, or are edges without both ends");
    describe_nodes(shown.nodes);

    document out = {0};
    TRY(stage_create(self, with->path, &out.file));
    write_graph(&out, &shown);
    if (out.replaced > 0)
        report_note("wrote U+FFFD for %s characters that XML cannot hold",
                    text_count(out.replaced).text);
    return ferror(out.file) ? cannot_write(with->path) : OK;
}

static status finish(stage *self) {
    const settings *with = stage_settings(self);
    if (!with->round || *(bool *)stage_state(self, sizeof(bool)))
        return OK;
    return refuse("no round has the key '%s', so there is nothing to write", with->round);
}

const filter write_graphml = {
    .name = "write.graphml",
    .summary = "Write a graph as GraphML, for NetworkX, Gephi and the like",
    .details = "The file holds one undirected graph; small graphs lie in it side by side, and each "
               "of their nodes names its `user`. A node has a `type`, user or item, and its id as "
               "`label`. Further columns become attributes, and a missing value is left out. Text "
               "stays text, but a character that XML cannot hold becomes U+FFFD.",
    .inputs = PORTS({"graph", "graph", "from any graph filter"}),
    .options = options,
    .run = run,
    .finish = finish,
};
