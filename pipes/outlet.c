#include "pipes/outlet.h"

#include "pipes/codec.h"
#include "pipes/schema.h"

struct outlet {
    const char *type;
    edge **edges;
    int edge_count;
    framer *out;
    arena *round_memory;
    encoder *encoder; /* NULL between rounds */
    int64_t rows;
};

static status broadcast(void *to, span bytes) {
    outlet *self = to;
    for (int i = 0; i < self->edge_count; i++)
        TRY(sender_send(self->edges[i], bytes));
    return OK;
}

status outlet_open(arena *memory, switchboard *board, const char *type, text_list addresses,
                   outlet **result) {
    outlet *self = *result = NEW(memory, outlet, 1);
    self->type = type;
    self->out = framer_new(memory, broadcast, self);
    self->round_memory = arena_new(memory);
    self->edges = NEW(memory, edge *, addresses.count);
    for (; self->edge_count < addresses.count; self->edge_count++)
        TRY(sender_open(board, addresses.values[self->edge_count], &self->edges[self->edge_count]));
    framer_begin(self->out, "hello", 2);
    pack_integer(self->out, "protocol", PROTOCOL);
    pack_text(self->out, "type", type);
    return framer_send(self->out);
}

static status open_round(outlet *self, const round_label *label) {
    /* With room for a round ahead, a stage works while one that shares its input is busy. */
    for (int i = 0; *label->key && i < self->edge_count; i++)
        sender_widen(self->edges[i]);
    self->encoder = encoder_new(self->round_memory, self->out);
    return encode_round(self->out, label);
}

status outlet_rows(outlet *self, const round_label *label, const table *rows) {
    if (schema_is_parts(self->type))
        return fail("expected a %s, not rows", self->type);
    if (!self->encoder) {
        TRY(schema_check(self->type, rows));
        TRY(open_round(self, label));
    }
    self->rows += rows->rows;
    return encode_rows(self->encoder, rows);
}

status outlet_begin_parts(outlet *self, const round_label *label) {
    if (!schema_is_parts(self->type))
        return fail("expected rows, not tensors");
    if (self->encoder)
        return fail("a round holds one %s", self->type);
    return open_round(self, label);
}

status outlet_parts(outlet *self, const round_label *label, const parts *tree) {
    TRY(parts_check_finite(tree));
    TRY(outlet_begin_parts(self, label));
    return encode_parts(self->out, tree);
}

bool outlet_in_round(const outlet *self) {
    return self->encoder != NULL;
}

status outlet_close_round(outlet *self) {
    if (!self->encoder)
        return fail("nothing was emitted in this round");
    self->encoder = NULL;
    arena_clear(self->round_memory);
    framer_begin(self->out, "close", 0);
    return framer_send(self->out);
}

status outlet_end(outlet *self) {
    framer_begin(self->out, "end", 1);
    pack_integer(self->out, "bytes", self->out->bytes);
    TRY(framer_send(self->out));
    for (int i = 0; i < self->edge_count; i++)
        TRY(sender_end(self->edges[i]));
    return OK;
}

status outlet_wait(outlet *self) {
    for (int i = 0; i < self->edge_count; i++)
        TRY(sender_wait(self->edges[i]));
    return OK;
}

framer *outlet_framer(outlet *self) {
    return self->out;
}

int64_t outlet_row_count(const outlet *self) {
    return self->rows;
}

int64_t outlet_byte_count(const outlet *self) {
    return self->out->bytes;
}

status outlet_save_parts(const char *type, const char *path, round_label label, const parts *tree) {
    SCRATCH(scratch);
    const char *address = text_format(scratch, "file:%s", path);
    outlet *file;
    TRY(outlet_open(scratch, switchboard_new(scratch, 0), type, (text_list){1, &address}, &file));
    label.key = "";
    label.role = ROUND_SCORED;
    TRY(outlet_parts(file, &label, tree));
    TRY(outlet_close_round(file));
    return outlet_end(file);
}
