/* Makes each stage's members, and starts them: as children, or by a word to those that joined. */
#include "tools/sluice/run/job.h"

void launch_prepare(job *self) {
    for (int i = 0; i < self->plan->stage_count; i++)
        self->member_count += self->tasks[i].place->members;
    member *next = self->members = NEW(self->memory, member, self->member_count);
    for (task *each = self->tasks; each < self->tasks + self->plan->stage_count; each++) {
        each->members = next;
        for (int i = 0; i < each->place->members; i++)
            *next++ = (member){.job = self,
                               .task = each,
                               .number = i,
                               .state = task_joins(each) ? MEMBER_AWAITED : MEMBER_READY};
    }
    wires_lay(self);
}

static status start(job *self, member *own) {
    if (own->task->reused) {
        own->state = MEMBER_ENDED;
        control_dismiss(own, OK);
        return OK;
    }
    own->state = MEMBER_RUNNING;
    json_t *orders = orders_of(self, own);
    if (!task_joins(own->task))
        return process_start_stage(self->memory, self->janitor, orders, own->listeners,
                                   &own->process);
    channel_say(self->control, own->route, SAY_START, json_incref(orders));
    return OK;
}

status launch_stages(job *self) {
    TRY(wires_give_addresses(self));
    for (int i = 0; i < self->member_count; i++)
        TRY(start(self, &self->members[i]));
    return OK;
}

void launch_stop(job *self) {
    for (int i = 0; i < self->member_count; i++)
        if (self->members[i].process)
            process_stop(self->members[i].process);
    control_close(self);
    for (int i = 0; i < self->plan->stage_count; i++)
        if (self->tasks[i].engine)
            process_stop(self->tasks[i].engine);
}
