#include "pipes/relay.h"

struct relay {
    arena *memory;
    team readers;
    edge *from;
    char *bytes;
    frame *current;
};

relay *relay_new(arena *memory, team readers, edge *from) {
    relay *self = NEW(memory, relay, 1);
    *self = (relay){memory, readers, from, .current = frame_new(memory)};
    return self;
}

static status pass_on(relay *self, const frame **result) {
    TRY(receiver_next(self->from, result));
    span bytes = (*result)->bytes;
    TEAM_FOLLOW(self->readers, bytes.length);
    team_broadcast(self->readers, LEAD, (void *)bytes.start, bytes.length);
    return OK;
}

status relay_next(relay *self, const frame **result) {
    if (team_leads(self->readers))
        return pass_on(self, result);
    size_t length = 0;
    TEAM_FOLLOW(self->readers, length);
    self->bytes = arena_reserve(self->memory, self->bytes, length, 1);
    team_broadcast(self->readers, LEAD, self->bytes, length);
    *result = self->current;
    return frame_parse(self->current, (span){self->bytes, length});
}
