/* pipes/filter.h, as requests to the host. The host pairs the rounds and checks every table. */
#include "pipes/stage.h"
#include "tools/c/guest.h"

/* An input in this round. */
typedef struct {
    bool connected;
    bool used_up;
    decoder gathered;
    arena *batch_memory;
} intake;

/* A process has one stage, and these are its ports. */
static struct {
    framer *out;
    intake inputs[MOST_PORTS];
    bool is_read[MOST_PORTS];      /* per output */
    encoder *encoders[MOST_PORTS]; /* per output, once it has had rows in this round */
} ports;

bool stage_has_input(const stage *self, const char *input) {
    int position = port_position(self->filter->inputs, input);
    return position >= 0 && ports.inputs[position].connected;
}

bool stage_has_output(const stage *self, const char *output) {
    int position = port_position(self->filter->outputs, output);
    return position >= 0 && ports.is_read[position];
}

/* Gathers the next batch of an input, or all that is left of it. */
static status ask(stage *self, const char *input, bool batch, intake **asked) {
    if (!stage_has_input(self, input))
        return fail("nothing feeds the input '%s'", input);
    intake *own = *asked = &ports.inputs[port_position(self->filter->inputs, input)];
    if (batch && own->gathered.rows)
        own->gathered.rows->rows = 0;
    if (own->used_up)
        return OK;
    framer_begin(ports.out, "read", 2);
    pack_text(ports.out, "port", input);
    pack_flag(ports.out, "batch", batch);
    TRY(framer_send(ports.out));
    for (const frame *in;;) {
        TRY(guest_next(&in));
        if (frame_is(in, "sent")) {
            own->used_up = !field_is_true(&in->tree.data, "more");
            return OK;
        }
        TRY(decode(&own->gathered, in));
    }
}

status stage_read(stage *self, const char *input, table **rows) {
    intake *own;
    TRY(ask(self, input, false, &own));
    *rows = own->gathered.rows;
    return *rows ? OK : fail("the input '%s' carries tensors, not rows", input);
}

status stage_next(stage *self, const char *input, table **batch) {
    intake *own;
    TRY(ask(self, input, true, &own));
    const table *rows = own->gathered.rows;
    if (!rows)
        return fail("the input '%s' carries tensors, not rows", input);
    arena_clear(own->batch_memory);
    *batch = own->used_up ? NULL : table_view(own->batch_memory, rows, 0, rows->rows);
    return OK;
}

status stage_read_parts(stage *self, const char *input, parts **tree) {
    intake *own;
    TRY(ask(self, input, false, &own));
    *tree = own->gathered.tree;
    return *tree ? OK : fail("the input '%s' carries rows, not tensors", input);
}

static status turn_to(const char *output) {
    framer_begin(ports.out, "write", 1);
    pack_text(ports.out, "port", output);
    return framer_send(ports.out);
}

status stage_emit(stage *self, const char *output, const table *rows) {
    if (!stage_has_output(self, output))
        return OK;
    encoder **own = &ports.encoders[port_position(self->filter->outputs, output)];
    *own = *own ? *own : encoder_new(self->memory, ports.out);
    TRY(turn_to(output));
    TRY_AT(encode_rows(*own, rows), "output '%s'", output);
    return OK;
}

status stage_emit_parts(stage *self, const char *output, const parts *tree) {
    if (!stage_has_output(self, output))
        return OK;
    TRY(turn_to(output));
    return encode_parts(ports.out, tree);
}

static void enter_round(stage *self, round_label label) {
    self->round = label;
    self->round.key = text_from(self->lasting, span_of(label.key));
    memset((void *)ports.encoders, 0, sizeof ports.encoders);
}

status stage_begin_round(stage *self, round_label label) {
    enter_round(self, label);
    return encode_round(ports.out, &label);
}

/* The caller owns the result. */
static json_t *json_of_object(const msgpack_object *value) {
    span text;
    if (object_bytes(value, &text))
        return json_stringn_nocheck(text.length ? text.start : "", text.length);
    if (value->type == MSGPACK_OBJECT_BOOLEAN)
        return json_boolean(value->via.boolean);
    if (value->type == MSGPACK_OBJECT_FLOAT64 || value->type == MSGPACK_OBJECT_FLOAT32)
        return json_real(value->via.f64);
    if (value->type == MSGPACK_OBJECT_ARRAY) {
        json_t *list = json_array();
        for (uint32_t i = 0; i < value->via.array.size; i++)
            json_array_append_new(list, json_of_object(&value->via.array.ptr[i]));
        return list;
    }
    if (value->type != MSGPACK_OBJECT_MAP)
        return value->type == MSGPACK_OBJECT_NIL ? json_null() : json_integer(value->via.i64);
    json_t *map = json_object();
    for (uint32_t i = 0; i < value->via.map.size; i++)
        if (object_bytes(&value->via.map.ptr[i].key, &text))
            json_object_setn_new_nocheck(map, text.start, text.length,
                                         json_of_object(&value->via.map.ptr[i].val));
    return map;
}

static bool lists(json_t *order, const char *key, const port *named) {
    json_t *names = json_object_get(order, key);
    for (size_t i = 0; i < json_array_size(names); i++)
        if (same(json_string_value(json_array_get(names, i)), named->name))
            return true;
    return false;
}

static status take_settings(stage *self, json_t *order) {
    const filter *own = self->filter;
    self->seed = (uint64_t)json_integer_value(json_object_get(order, "seed"));
    TRY(options_read(self->lasting, own->options, json_object_get(order, "options"),
                     &self->settings, &self->options));
    outline alone = {.name = "", .filter = own, .settings = self->settings};
    return own->check ? own->check(&alone) : OK;
}

stage *rounds_start(arena *memory, const filter *described) {
    stage *self = NEW(memory, stage, 1);
    *self = (stage){.filter = described, .lasting = memory, .memory = arena_new(memory)};
    ports.out = guest_framer(memory);
    return self;
}

status rounds_run(stage *self, const frame *order) {
    json_t *asked = json_keep(self->memory, json_of_object(&order->tree.data));
    round_label label;
    TRY(decode_round(self->memory, order, &label));
    enter_round(self, label);
    if (!self->options)
        TRY(take_settings(self, asked));
    for (int i = 0; i < port_count(self->filter->inputs); i++)
        ports.inputs[i] = (intake){.connected = lists(asked, "inputs", &self->filter->inputs[i]),
                                   .gathered.memory = self->memory,
                                   .batch_memory = arena_new(self->memory)};
    for (int i = 0; i < port_count(self->filter->outputs); i++)
        ports.is_read[i] = lists(asked, "outputs", &self->filter->outputs[i]);
    TRY(self->filter->run(self));
    memset(ports.inputs, 0, sizeof ports.inputs);
    memset((void *)ports.encoders, 0, sizeof ports.encoders);
    arena_clear(self->memory);
    framer_begin(ports.out, "done", 0);
    return framer_send(ports.out);
}

/* Planning starts the program too, and gives it no round. */
status rounds_finish(stage *self) {
    if (self->options && self->filter->finish)
        TRY(self->filter->finish(self));
    return stage_commit_files(self);
}
