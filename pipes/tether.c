#include "pipes/tether.h"

#include "pipes/reel.h"

status tether_open(arena *memory, switchboard *board, const char *to, const char *from,
                   tether *self) {
    TRY(receiver_open(board, from, &self->in));
    TRY(outlet_open(memory, board, "share", (text_list){1, &to}, &self->outlet));
    self->out = outlet_framer(self->outlet);
    return OK;
}

status tether_say(tether *self, const char *kind) {
    framer_begin(self->out, kind, 0);
    return framer_send(self->out);
}

status tether_send(tether *self, const char *kind, int position, span bytes) {
    framer_begin(self->out, kind, 2);
    pack_integer(self->out, "port", position);
    pack_bytes(self->out, "bytes", bytes.start, bytes.length);
    return framer_send(self->out);
}

status tether_unpack(const frame *in, int *position, span *bytes) {
    int64_t given;
    TRY(field_integer(&in->tree.data, "port", &given));
    if (given < 0 || given >= MOST_PORTS)
        return frame_unexpected(in);
    *position = (int)given;
    return field_bytes(&in->tree.data, "bytes", bytes);
}

status tether_expect(tether *self, const char *kind, const frame **in) {
    TRY(receiver_next(self->in, in));
    return frame_is(*in, kind) ? OK : frame_unexpected(*in);
}

status backlog_add(backlog *self, span bytes) {
    if (!self->frames) {
        TRY(reel_spool(self->memory, &self->frames));
        self->current = frame_new(self->memory);
    }
    return reel_append(self->frames, bytes);
}

status backlog_take(backlog *self, const frame **oldest) {
    *oldest = NULL;
    if (!self->frames || self->frames->read_at == self->frames->end) {
        backlog_clear(self); /* so that many rounds can share the room of one */
        return OK;
    }
    span bytes;
    TRY(reel_read(self->frames, &bytes));
    *oldest = self->current;
    return frame_parse(self->current, bytes);
}

void backlog_clear(backlog *self) {
    if (self->frames)
        self->frames->read_at = self->frames->end = 0;
}
