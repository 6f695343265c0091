#include "pipes/merger.h"

#include "pipes/codec.h"
#include "pipes/events.h"
#include "pipes/tether.h"

struct merger {
    stage *host;
    int replicas;
    frame *carried;
    arena *round_memory;
    /* The replicas' decoders fill one table for each output, and so share its dictionaries. */
    table *rows[MOST_PORTS];
    decoder *decoders; /* [replicas, MOST_PORTS] */
};

merger *merger_new(stage *host, int replicas) {
    arena *memory = stage_lasting_arena(host);
    merger *self = NEW(memory, merger, 1);
    *self = (merger){host, replicas, frame_new(memory), arena_new(memory)};
    merger_clear(self);
    return self;
}

void merger_clear(merger *self) {
    arena_clear(self->round_memory);
    memset((void *)self->rows, 0, sizeof self->rows);
    self->decoders = NEW(self->round_memory, decoder, self->replicas * MOST_PORTS);
    for (int i = 0; i < self->replicas * MOST_PORTS; i++)
        self->decoders[i].memory = self->round_memory;
}

/* A frame of rows goes on as one frame, so the stream is cut as the filter cut it. */
static status take_output(merger *self, decoder *own, int position, span bytes) {
    TRY(frame_parse(self->carried, bytes));
    own->rows = self->rows[position];
    TRY(decode(own, self->carried));
    self->rows[position] = own->rows;
    if (!own->rows || frame_is(self->carried, "words"))
        return OK;
    TRY(stage_emit(self->host, stage_filter(self->host)->outputs[position].name, own->rows));
    own->rows->rows = 0;
    return OK;
}

static status take_tree(merger *self, decoder *own, int position) {
    TRY(decoder_finish(own));
    return stage_emit_parts(self->host, stage_filter(self->host)->outputs[position].name,
                            own->tree);
}

static status take_event(span text) {
    json_t *event = json_loadb(text.start, text.length, 0, NULL);
    SCRATCH(scratch);
    const char *kind = json_string_value(json_object_get(event, "event"));
    if (!kind) {
        json_decref(event);
        return fail("a replica sent a report that cannot be read");
    }
    events_send(text_from(scratch, span_of(kind)), event);
    return OK;
}

static status take_round(merger *self, const frame *in) {
    round_label label;
    merger_clear(self);
    TRY(decode_round(self->round_memory, in, &label));
    return stage_begin_round(self->host, label);
}

status merger_take(merger *self, int replica, const frame *in, bool *is_mark) {
    *is_mark = false;
    if (frame_is(in, "round"))
        return take_round(self, in);
    int position;
    span bytes;
    TRY(tether_unpack(in, &position, &bytes));
    decoder *own = &self->decoders[replica * MOST_PORTS + position];
    if (frame_is(in, "carried"))
        return take_output(self, own, position, bytes);
    if (frame_is(in, "tree"))
        return take_tree(self, own, position);
    if (frame_is(in, "event"))
        return take_event(bytes);
    if (frame_is(in, "refused"))
        return refuse("%.*s", (int)bytes.length, bytes.start);
    if (frame_is(in, "failed"))
        return fail("%.*s", (int)bytes.length, bytes.start);
    *is_mark = true;
    return OK;
}
