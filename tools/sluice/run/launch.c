/* Makes each stage's members, wires them, and starts them. */
#include "tools/sluice/run/job.h"

static void add_wire(job *self, member *from, member *to) {
    PUSH(self->memory, self->wires, self->wire_count) = (wire){.from = from, .to = to};
}

void launch_prepare(job *self) {
    for (int i = 0; i < self->plan->stage_count; i++)
        self->member_count += self->tasks[i].place->members;
    member *next = self->members = NEW(self->memory, member, self->member_count);
    for (task *each = self->tasks; each < self->tasks + self->plan->stage_count; each++) {
        each->members = next;
        for (int i = 0; i < each->place->members; i++)
            *next++ = (member){.job = self, .task = each, .number = i};
    }
    for (int i = 0; i < self->plan->edge_count; i++)
        add_wire(self, self->tasks[self->plan->edges[i].from_stage].members,
                 self->tasks[self->plan->edges[i].to_stage].members);
    for (member *each = self->members; each < next; each++)
        if (each->number > 0 && !each->task->place->ranked) {
            add_wire(self, each->task->members, each);
            add_wire(self, each, each->task->members);
        }
}

static const char *address_of(const job *self, int position) {
    const task *source = self->wires[position].from->task;
    if (position < self->plan->edge_count && source->reused)
        return text_format(self->memory, "file:%s",
                           reuse_stream(self, source, self->plan->edges[position].from_port));
    return text_format(self->memory, "ipc://%s/%d", self->workshop, position);
}

static status start(job *self, member *own) {
    if (own->task->reused)
        return OK;
    own->state = MEMBER_RUNNING;
    return process_start_stage(self->memory, self->janitor, orders_of(self, own), (integer_list){0},
                               &own->process);
}

status launch_stages(job *self) {
    for (int i = 0; i < self->wire_count; i++)
        self->wires[i].address = address_of(self, i);
    for (int i = 0; i < self->member_count; i++)
        TRY(start(self, &self->members[i]));
    return OK;
}

void launch_stop(job *self) {
    for (int i = 0; i < self->member_count; i++)
        if (self->members[i].process)
            process_stop(self->members[i].process);
}
