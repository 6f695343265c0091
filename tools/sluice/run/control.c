/* The runner's end of the control socket: admits members that join, and hears their news. */
#include "tools/sluice/grid.h"
#include "tools/sluice/run/recipe.h"
#include "tools/sluice/version.h"

#include <arpa/inet.h>
#include <errno.h>
#include <zmq.h>

static status listen_for_members(job *self, const curve_pair *own, int *port_number) {
    arena *memory = self->control_memory = arena_new(self->memory);
    void *context = curve_context(memory);
    curve_gate *gate;
    curve_key *allowed = NULL;
    int count = 0;
    for (task *each = self->tasks; each < self->tasks + self->plan->stage_count; each++)
        if (task_joins(each)) {
            each->ticket = curve_pair_new();
            PUSH(memory, allowed, count) = each->ticket.public;
        }
    TRY(curve_gate_open(memory, context, &gate));
    TRY(channel_open(memory, context, ZMQ_ROUTER, self->layout.patience, &self->control));
    TRY(curve_serve(gate, self->control, own, allowed, count));
    int listener;
    TRY(listener_open(self->layout.address, &listener, port_number));
    socket_set(self->control, ZMQ_USE_FD, listener);
    if (zmq_bind(self->control, text_format(memory, "tcp://*:%d", *port_number)) != 0)
        return fail("cannot listen for stages: %s", zmq_strerror(errno));
    return OK;
}

status control_open(job *self) {
    curve_pair own = curve_pair_new();
    int port_number;
    self->host = this_host(self->memory);
    if (!self->layout.address)
        self->layout.address = self->host;
    if (!job_platform(self))
        return fail("cannot read this program, to compare it with other hosts'");
    TRY(listen_for_members(self, &own, &port_number));
    return invite_members(self, own.public, port_number);
}

static void say_goodbye(const job *self, span route, status outcome) {
    channel_say(self->control, route, SAY_GOODBYE, channel_pack_outcome(outcome));
}

void control_dismiss(member *own, status outcome) {
    if (own->route.length)
        say_goodbye(own->job, own->route, outcome);
    own->route = (span){0};
}

void control_close(job *self) {
    if (!self->control)
        return;
    SCRATCH(scratch);
    const char *fault = text_from(scratch, span_of(error_message()));
    error_set("the run has ended before this stage did; the runner says why");
    for (int i = 0; i < self->member_count; i++)
        control_dismiss(&self->members[i], FAILED);
    error_set("%s", fault);
    arena_destroy(self->control_memory);
    self->control = NULL;
}

static task *holder_of(const job *self, const char *key) {
    for (task *each = self->tasks; each < self->tasks + self->plan->stage_count; each++)
        if (task_joins(each) && same(each->ticket.public.text, key))
            return each;
    return NULL;
}

static const char *text_in(json_t *fields, const char *key) {
    const char *text = json_string_value(json_object_get(fields, key));
    return text ? text : "";
}

/* What is refused here does not disturb the run. */
static status find_place(task *holder, json_t *fields, member **found) {
    json_int_t number = json_integer_value(json_object_get(fields, "member"));
    if (!same(text_in(fields, "stage"), task_name(holder)))
        return refuse("this ticket is for the stage '%s' only", task_name(holder));
    if (number < 0 || number >= holder->place->members)
        return refuse("the stage '%s' has no member %lld", task_name(holder), number);
    *found = &holder->members[number];
    if ((*found)->state != MEMBER_AWAITED)
        return refuse("%s has joined already", member_title(*found));
    return OK;
}

static status check_build(job *self, const member *own, json_t *fields) {
    const char *version = text_in(fields, "version");
    const char *theirs = json_string_value(json_array_get(own->platform, 0));
    const char *ours = json_string_value(json_array_get(job_platform(self), 0));
    if (same(version, SLUICE_VERSION) && theirs && same(theirs, ours))
        return OK;
    return refuse("%s has Sluice %.20s (build %.8s), and the runner's host, %s, has %s (build "
                  "%.8s); all hosts need the same binary",
                  own->host, version, theirs ? theirs : "unknown", self->host, SLUICE_VERSION,
                  ours);
}

static bool is_address(const char *text) {
    return inet_pton(AF_INET, text, &(struct in_addr){0}) == 1;
}

static status admit(job *self, member *own, const message *joining) {
    json_t *fields = json_keep(self->memory, json_incref(joining->fields));
    own->state = MEMBER_CHECKING;
    own->route = (span){text_from(self->memory, joining->route), joining->route.length};
    own->host = text_printable(self->memory, text_in(fields, "host"));
    own->address = text_in(fields, "address");
    own->runner_address = text_in(fields, "runner_address");
    own->platform = json_object_get(fields, "platform");
    TRY(check_build(self, own, fields));
    json_int_t processors = json_integer_value(json_object_get(fields, "processors"));
    if (!is_address(own->address) || !is_address(own->runner_address) || processors < 1)
        return fail("it did not say where it is");
    if (own->number == 0)
        own->task->threads = own->task->place->threads < 1 ? processors : own->task->place->threads;
    json_t *demands = demands_of(self, own->task);
    json_object_set_new(demands, "listeners", json_integer(wires_count_listeners(self, own)));
    channel_say(self->control, own->route, SAY_CHECK, demands);
    return OK;
}

static void take_newcomer(job *self, const message *joining) {
    task *holder = holder_of(self, joining->key);
    member *own;
    if (!holder || joining->mark != SAY_JOIN)
        return;
    if (find_place(holder, joining->fields, &own) == OK) {
        member_fails(own, admit(self, own, joining));
        return;
    }
    SCRATCH(scratch);
    say_goodbye(self, joining->route, REFUSED);
    display_note(self, holder,
                 text_format(scratch, "refused %.64s: %s", text_in(joining->fields, "host"),
                             error_message()));
}

static status take_readiness(job *self, member *own, json_t *fields) {
    own->state = MEMBER_READY;
    TRY(wires_take_listeners(self, own, json_object_get(fields, "listeners")));
    TRY(demands_take_findings(self, own, fields));
    if (own->task->place->start == START_BY_HAND)
        display_note(self, own->task, text_format(self->memory, "joined from %s", own->host));
    return OK;
}

status control_compare_uses(task *whole, json_t *uses) {
    job *self = whole->members->job;
    for (member *each = whole->members; each < whole->members + whole->place->members; each++) {
        each->state = MEMBER_COMPARING;
        channel_say(self->control, each->route, SAY_USES, json_incref(uses));
    }
    return watch_joining(self);
}

static status take_comparison(job *self, member *own, json_t *fields) {
    const char *change;
    own->state = MEMBER_READY;
    if (json_unpack(fields, "{ss}", "change", &change) != 0)
        return fail("it did not say what has changed");
    if (*change)
        own->task->why = text_printable(self->memory, change);
    return OK;
}

static status take_message(job *self, member *from, const message *said) {
    if (said->mark == SAY_TROUBLE)
        return channel_unpack_outcome(said->fields) == REFUSED ? REFUSED : FAILED;
    if (said->mark == SAY_READY && from->state == MEMBER_CHECKING)
        return take_readiness(self, from, said->fields);
    if (said->mark == SAY_USES && from->state == MEMBER_COMPARING)
        return take_comparison(self, from, said->fields);
    if (from->state != MEMBER_RUNNING || !(is_news(said->mark) || said->mark == SAY_CHANGED))
        return fail("it spoke out of turn");
    if (said->mark == SAY_CHANGED)
        from->task->inputs_changed = true;
    else
        member_take_news(from, (news)said->mark, said->text);
    return OK;
}

/* A connection chooses its route, and may take over one that is free; so the key counts too. */
static member *sender_of(const job *self, const message *said) {
    for (member *each = self->members; each < self->members + self->member_count; each++)
        if (each->route.length && span_equal(each->route, said->route) &&
            same(each->task->ticket.public.text, said->key))
            return each;
    return NULL;
}

void control_attend(job *self) {
    enum { MOST_AT_ONCE = 1000 }; /* so that a talkative stage does not stop the clock */
    for (int i = 0; i < MOST_AT_ONCE && self->outcome == OK; i++) {
        SCRATCH(scratch);
        message said;
        if (!channel_receive(scratch, self->control, true, &said))
            return;
        member *from = sender_of(self, &said);
        if (from)
            member_fails(from, take_message(self, from, &said));
        else
            take_newcomer(self, &said);
    }
}

static bool is_lost(const member *own) {
    return own->route.length && own->state != MEMBER_ENDED &&
           !channel_send(own->job->control, own->route, SAY_BEAT, "");
}

const char *control_other_losses(const job *self) {
    text_list titles = {0};
    for (const member *each = self->members; each < self->members + self->member_count; each++)
        if (is_lost(each))
            PUSH(self->memory, titles.values, titles.count) = member_title(each);
    if (!titles.count)
        return "";
    PUSH(self->memory, titles.values, titles.count) = NULL;
    return text_format(self->memory, "; also lost: %s",
                       text_join(self->memory, titles.values, ", "));
}

status control_check(member *own) {
    job *self = own->job;
    if (!is_lost(own))
        return OK;
    invite_quote_engine(self, own->task);
    return fail("lost contact: it was killed, or its host or link has been down for %g s",
                self->layout.patience);
}
