/* The edges between members. Between the runner's children they are ipc; all others are TCP, and
 * the receiver's port is opened before any stage starts, so that each is told every address. */
#include "pipes/events.h"
#include "tools/sluice/run/job.h"

static void add_wire(job *self, member *from, member *to) {
    PUSH(self->memory, self->wires, self->wire_count) = (wire){.from = from, .to = to};
}

static bool is_first_on_host(const stage_place *place, int number) {
    return text_position(place->hosts.values, place->hosts.values[number]) == number;
}

/* One between each two hosts of a stage's ranks; see pipes/tripwires.h. */
static void add_tripwires(job *self, const task *whole) {
    const stage_place *place = whole->place;
    for (int from = 1; place->ranked && from < place->hosts.count; from++)
        for (int to = 0; to < from && is_first_on_host(place, from); to++)
            if (is_first_on_host(place, to))
                add_wire(self, &whole->members[from], &whole->members[to]);
}

void wires_lay(job *self) {
    for (int i = 0; i < self->plan->edge_count; i++)
        add_wire(self, self->tasks[self->plan->edges[i].from_stage].members,
                 self->tasks[self->plan->edges[i].to_stage].members);
    for (member *each = self->members; each < self->members + self->member_count; each++)
        if (each->number > 0 && !each->task->place->ranked) {
            add_wire(self, each->task->members, each);
            add_wire(self, each, each->task->members);
        }
    for (int i = 0; i < self->plan->stage_count; i++)
        add_tripwires(self, &self->tasks[i]);
}

static bool is_tcp(const wire *self) {
    return task_joins(self->from->task) || task_joins(self->to->task);
}

static bool is_live(const wire *self) {
    return !self->from->task->reused && !self->to->task->reused;
}

int wires_count_listeners(const job *self, const member *own) {
    int count = 0;
    for (const wire *each = self->wires; each < self->wires + self->wire_count; each++)
        count += each->to == own && is_tcp(each);
    return count;
}

status wires_take_listeners(job *self, const member *own, json_t *listeners) {
    size_t count = 0;
    for (wire *each = self->wires; each < self->wires + self->wire_count; each++)
        if (each->to == own && is_tcp(each) &&
            json_unpack(json_array_get(listeners, count++), "[ii]", &each->listener,
                        &each->port_number) != 0)
            return fail("it did not say where it listens");
    return OK;
}

/* A receiver on the runner's host listens where the runner does, so it is reached as that was. */
static const char *receivers_host(const wire *self) {
    if (task_joins(self->to->task) && !address_is_loopback(self->to->address))
        return self->to->address;
    return (task_joins(self->from->task) ? self->from : self->to)->runner_address;
}

static status give_address(job *self, int position) {
    wire *own = &self->wires[position];
    const task *source = own->from->task;
    if (position < self->plan->edge_count && source->reused) {
        int output = self->plan->edges[position].from_port;
        own->address = text_format(self->memory, "file:%s", reuse_stream(self, source, output));
    } else if (is_tcp(own) && is_live(own)) {
        if (!task_joins(own->to->task)) {
            TRY(listener_open(self->layout.address, &own->listener, &own->port_number));
            integer_list *held = &own->to->listeners;
            PUSH(self->memory, held->values, held->count) = own->listener;
        }
        own->address =
            text_format(self->memory, "tcp://%s:%d", receivers_host(own), own->port_number);
    } else {
        own->address = text_format(self->memory, "ipc://%s/%d", self->sockets, position);
    }
    return OK;
}

status wires_give_addresses(job *self) {
    for (int i = 0; self->control && i < self->member_count; i++)
        self->members[i].keys = curve_pair_new();
    for (int i = 0; i < self->wire_count; i++)
        TRY(give_address(self, i));
    return OK;
}

json_t *wires_keyring(const job *self, const member *own) {
    if (!self->control)
        return NULL;
    json_t *passes = json_array();
    for (const wire *each = self->wires; each < self->wires + self->wire_count; each++) {
        if ((each->from != own && each->to != own) || !is_tcp(each) || !is_live(each))
            continue;
        const member *peer = each->to == own ? each->from : each->to;
        json_array_append_new(passes, json_pack("{ss ss si so}", "address", each->address, "peer",
                                                peer->keys.public.text, "listener",
                                                each->to == own ? each->listener : -1, "name",
                                                json_of_text(member_title(peer))));
    }
    return json_pack("{ss sf so}", "key", own->keys.secret.text, "silence", self->layout.patience,
                     "passes", passes);
}
