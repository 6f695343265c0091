#include "pipes/tripwires.h"

#include "pipes/outlet.h"

struct tripwires {
    outlet *out; /* NULL if there are none */
    edge **in;
    int in_count;
};

status tripwires_lay(arena *memory, const stage_orders *orders, tripwires **result) {
    tripwires *self = *result = NEW(memory, tripwires, 1);
    if (!orders->ranked)
        return OK;
    switchboard *board = switchboard_new(memory, orders->patience);
    switchboard_use_keys(board, orders->keys);
    self->in = NEW(memory, edge *, orders->from_members.count);
    for (; self->in_count < orders->from_members.count; self->in_count++)
        TRY(receiver_open(board, orders->from_members.values[self->in_count],
                          &self->in[self->in_count]));
    return outlet_open(memory, board, "table", orders->to_members, &self->out);
}

status tripwires_lift(tripwires *self) {
    if (!self->out)
        return OK;
    TRY(outlet_end(self->out));
    for (int i = 0; i < self->in_count; i++)
        TRY(receiver_next(self->in[i], &(const frame *){0}));
    return outlet_wait(self->out);
}
