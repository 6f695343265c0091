/* Frames travel in parcels, each frame after its length. The ranks wait for each other at every
 * parcel; if they did so at every frame, each pause of one would be a pause of all. */

#include "pipes/relay.h"

enum { PARCEL_BYTES = 1 << 20 };

struct relay {
    arena *memory;
    team readers;
    edge *from;
    char *parcel; /* [length] */
    size_t length;
    size_t read;
    frame *current;
};

relay *relay_new(arena *memory, team readers, edge *from) {
    relay *self = NEW(memory, relay, 1);
    *self = (relay){memory, readers, from, .current = frame_new(memory)};
    return self;
}

/* After any other frame the sender may rest, or the reader go back to a mark. */
static bool is_within_round(const frame *in) {
    return !frame_is(in, "round") && !frame_is(in, "close") && !frame_is(in, "end");
}

static status fill_parcel(relay *self) {
    const frame *in;
    do {
        TRY(receiver_next(self->from, &in));
        size_t length = in->bytes.length;
        size_t end = self->length + sizeof length + length;
        self->parcel = arena_reserve(self->memory, self->parcel, end, 1);
        memcpy(mempcpy(self->parcel + self->length, &length, sizeof length), in->bytes.start,
               length);
        self->length = end;
    } while (self->length < PARCEL_BYTES && is_within_round(in));
    return OK;
}

static status share_parcel(relay *self) {
    self->length = self->read = 0;
    if (team_leads(self->readers))
        TRY(fill_parcel(self));
    TEAM_FOLLOW(self->readers, self->length);
    self->parcel = arena_reserve(self->memory, self->parcel, self->length, 1);
    team_broadcast(self->readers, LEAD, self->parcel, self->length);
    return OK;
}

status relay_next(relay *self, const frame **result) {
    if (!self->readers.followers)
        return receiver_next(self->from, result);
    if (self->read == self->length)
        TRY(share_parcel(self));
    span bytes = {self->parcel + self->read + sizeof bytes.length};
    memcpy(&bytes.length, self->parcel + self->read, sizeof bytes.length);
    self->read += sizeof bytes.length + bytes.length;
    *result = self->current;
    return frame_parse(self->current, bytes);
}

void relay_rewind(relay *self) {
    self->read = self->length;
    if (self->from)
        receiver_rewind(self->from);
}
