#include "pipes/inlet.h"

#include "pipes/events.h"
#include "pipes/relay.h"
#include "pipes/schema.h"

typedef struct {
    edge *edge; /* NULL on a rank that gets the lead's frames */
    relay *relay;
    round_label label;
    bool in_round; /* its `close` is still to be read */
    bool replayed; /* one plain round beside sources that have many */
    bool ended;
} source;

struct inlet {
    const char *type;
    source *sources;
    int source_count;
    frame_supply supply; /* of a replica, in place of the sources' edges */
    int reading;         /* the source whose rows come next */
    decoder decoder;
    arena *batch_memory;
    bool gave_batch;
    int64_t rows;
};

inlet *inlet_dealt(arena *memory, const char *type, int sources, frame_supply supply) {
    inlet *self = NEW(memory, inlet, 1);
    *self = (inlet){.type = type,
                    .sources = NEW(memory, source, sources),
                    .source_count = sources,
                    .supply = supply,
                    .batch_memory = arena_new(memory)};
    return self;
}

status inlet_open(team readers, arena *memory, switchboard *board, const char *type,
                  text_list addresses, inlet **result) {
    inlet *self = *result = inlet_dealt(memory, type, addresses.count, (frame_supply){0});
    for (int i = 0; i < addresses.count; i++) {
        source *each = &self->sources[i];
        if (team_leads(readers))
            TRY(receiver_open(board, addresses.values[i], &each->edge));
        each->relay = relay_new(memory, readers, each->edge);
    }
    return OK;
}

status inlet_open_file(arena *memory, const char *type, const char *path, inlet **result) {
    const char *address = text_format(memory, "file:%s", path);
    return inlet_open(ALONE, memory, switchboard_new(memory, 0), type, (text_list){1, &address},
                      result);
}

static status advance(arena *memory, source *self, const char *type) {
    const frame *in;
    if (self->replayed)
        return OK;
    while (self->in_round) {
        TRY(relay_next(self->relay, &in));
        self->in_round = !frame_is(in, "close");
    }
    TRY(relay_next(self->relay, &in));
    if (type && self->edge && !schema_feeds(receiver_type(self->edge), type))
        return refuse("expected %s, and was sent %s", type, receiver_type(self->edge));
    self->ended = frame_is(in, "end");
    if (self->ended)
        return OK;
    if (!frame_is(in, "round"))
        return frame_unexpected(in);
    self->in_round = true;
    return decode_round(memory, in, &self->label);
}

/* The source whose label the round takes: one with a key, if there is any. */
static const source *leader_of(source *const *sources, int count) {
    const source *leader = NULL;
    for (int i = 0; i < count; i++)
        if (!sources[i]->replayed && !sources[i]->ended && (!leader || !*leader->label.key))
            leader = sources[i];
    return leader;
}

static status follow(source *self, const source *leader) {
    if (self->ended)
        return refuse("one input has the round '%s', and another has ended", leader->label.key);
    if (!self->replayed && !*self->label.key && *leader->label.key) {
        self->replayed = true;
        self->label.key = ""; /* it outlasts the round's memory */
        TRY(self->edge ? receiver_mark(self->edge) : OK);
    }
    if (self->replayed)
        relay_rewind(self->relay);
    if (!self->replayed && !same(self->label.key, leader->label.key))
        return refuse("one input has the round '%s' where another has '%s'", leader->label.key,
                      self->label.key);
    return OK;
}

void inlet_begin_round(inlet *self, arena *memory, const round_label *labels) {
    for (int i = 0; labels && i < self->source_count; i++)
        self->sources[i].label = labels[i];
    self->decoder = (decoder){.memory = memory};
    self->reading = 0;
    self->gave_batch = false;
}

status inlets_next_round(arena *memory, inlet *const *inlets, int count,
                         const round_label **label) {
    source **sources = NULL;
    int source_count = 0;
    for (int i = 0; i < count; i++) {
        inlet *each = inlets[i];
        for (int j = 0; each && j < each->source_count; j++) {
            PUSH(memory, sources, source_count) = &each->sources[j];
            TRY(advance(memory, &each->sources[j], each->type));
        }
        if (each)
            inlet_begin_round(each, memory, NULL);
    }
    const source *leader = leader_of(sources, source_count);
    round_label *shared = leader ? arena_copy(memory, &leader->label, sizeof *shared) : NULL;
    *label = shared;
    for (int i = 0; leader && i < source_count; i++) {
        TRY(follow(sources[i], leader));
        if (sources[i]->label.role == ROUND_WARM_UP)
            shared->role = ROUND_WARM_UP;
    }
    return OK;
}

static status read_frame(inlet *self, const frame **in) {
    source *from = &self->sources[self->reading];
    TRY(self->supply.next ? self->supply.next(self->supply.from, in) : relay_next(from->relay, in));
    if (frame_is(*in, "close")) {
        from->in_round = false;
        self->reading++;
    }
    return OK;
}

status inlet_next_frame(inlet *self, const frame **in, int64_t *rows) {
    *in = NULL;
    *rows = 0;
    if (self->reading == self->source_count)
        return OK;
    TRY(read_frame(self, in));
    if (frame_is(*in, "rows"))
        TRY(field_integer(&(*in)->tree.data, "count", rows));
    events_count_rows(*rows);
    return OK;
}

status inlet_next_piece(inlet *self, decoder *shapes, const frame **in, span *data) {
    TRY(read_frame(self, in));
    if (frame_is(*in, "close"))
        return decoder_finish(shapes);
    TRY(decode(shapes, *in));
    if (shapes->rows)
        return fail("expected tensors, and was sent rows");
    return frame_is(*in, "data") ? field_bytes(&(*in)->tree.data, "bytes", data) : OK;
}

const round_label *inlet_source_round(const inlet *self, int position) {
    return &self->sources[position].label;
}

static status take_frame(inlet *self) {
    const frame *in;
    TRY(read_frame(self, &in));
    if (frame_is(in, "close"))
        return decoder_finish(&self->decoder);
    int64_t before = self->decoder.rows ? self->decoder.rows->rows : 0;
    TRY(decode(&self->decoder, in));
    if (frame_is(in, "columns") && self->type)
        return schema_check(self->type, self->decoder.rows);
    int64_t added = (self->decoder.rows ? self->decoder.rows->rows : 0) - before;
    self->rows += added;
    events_count_rows(added);
    return OK;
}

static status take_round(inlet *self) {
    while (self->reading < self->source_count)
        TRY(take_frame(self));
    return OK;
}

status inlet_read(inlet *self, table **rows) {
    TRY(take_round(self));
    *rows = self->decoder.rows;
    return *rows ? OK : fail("expected rows, and was sent tensors");
}

status inlet_read_parts(inlet *self, parts **tree) {
    TRY(take_round(self));
    *tree = self->decoder.tree;
    return *tree ? OK : fail("expected tensors, and was sent rows");
}

status inlet_next_parts(inlet *self, arena *memory, text_list names, sent_parts *sent) {
    int position = self->reading;
    *sent = (sent_parts){0};
    if (position == self->source_count)
        return OK;
    self->decoder = (decoder){.memory = memory};
    while (self->reading == position)
        TRY(take_frame(self));
    *sent = (sent_parts){.name = position < names.count ? names.values[position] : NULL,
                         .round = self->sources[position].label,
                         .tree = self->decoder.tree};
    return sent->tree ? OK : fail("expected tensors, and was sent rows");
}

status inlet_next(inlet *self, table **batch) {
    decoder *gathered = &self->decoder;
    arena_clear(self->batch_memory);
    if (gathered->rows)
        gathered->rows->rows = 0;
    while (self->reading < self->source_count && !(gathered->rows && gathered->rows->rows))
        TRY(take_frame(self));
    if (!gathered->rows)
        return fail("expected rows, and was sent tensors");
    *batch = NULL;
    if (gathered->rows->rows || !self->gave_batch)
        *batch = table_view(self->batch_memory, gathered->rows, 0, gathered->rows->rows);
    self->gave_batch = true;
    return OK;
}

const char *inlet_sent_type(const inlet *self) {
    return receiver_type(self->sources[0].edge);
}

int64_t inlet_row_count(const inlet *self) {
    return self->rows;
}

status inlet_open_round(arena *memory, const char *type, const char *path, inlet **result) {
    const round_label *round;
    TRY(inlet_open_file(memory, type, path, result));
    if (inlets_next_round(memory, result, 1, &round) != OK)
        return refuse("%s: %s", path, error_message());
    return round ? OK : refuse("%s: it holds no %s", path, type);
}

status inlet_load_parts(arena *memory, const char *type, const char *path, parts **tree) {
    inlet *file;
    TRY(inlet_open_round(memory, type, path, &file));
    if (inlet_read_parts(file, tree) != OK || parts_check_finite(*tree) != OK)
        return refuse("%s: %s", path, error_message());
    return OK;
}
