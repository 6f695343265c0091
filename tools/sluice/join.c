/* sluice join: takes part in a run from another host. It starts `sluice stage` as the runner would,
 * and passes the stage's news on. */

#include "filters/external/uses.h"
#include "filters/math/processor.h"
#include "pipes/events.h"
#include "tools/sluice/command.h"
#include "tools/sluice/run/caller.h"
#include "tools/sluice/run/findings.h"
#include "tools/sluice/run/recipe.h"
#include "tools/sluice/version.h"

#include <unistd.h>

typedef struct {
    arena *memory;
    janitor *janitor;
    caller line;
    json_t *demands;
    integer_list listeners;
    process *stage;
} joiner;

static void introduce(joiner *self, const char *stage_name) {
    arena *memory = self->memory;
    channel_say(self->line.socket, (span){0}, SAY_JOIN,
                json_pack("{ss so si ss ss ss sO? si}", "version", SLUICE_VERSION, "stage",
                          json_of_text(stage_name), "member",
                          self->line.by_hand ? 0 : place_member_number(), "host", this_host(memory),
                          "address", self->line.own_address, "runner_address",
                          self->line.runner_address, "platform", recipe_platform(memory),
                          "processors", processor_count()));
}

/* On the runner's host, it listens where the runner does. */
static status open_listeners(joiner *self, json_t *opened) {
    const caller *line = &self->line;
    const char *address = address_is_loopback(line->own_address) ? line->runner : line->own_address;
    while (self->listeners.count <
           json_integer_value(json_object_get(self->demands, "listeners"))) {
        int descriptor;
        int port_number;
        TRY(listener_open(address, &descriptor, &port_number));
        PUSH(self->memory, self->listeners.values, self->listeners.count) = descriptor;
        json_array_append_new(opened, json_pack("[ii]", descriptor, port_number));
    }
    return OK;
}

static status get_ready(joiner *self, json_t *demands) {
    self->demands = json_keep(self->memory, json_incref(demands));
    json_t *findings = json_keep(self->memory, json_pack("{s[]}", "listeners"));
    TRY(findings_gather(self->memory, demands, findings));
    TRY(open_listeners(self, json_object_get(findings, "listeners")));
    channel_say(self->line.socket, (span){0}, SAY_READY, json_incref(findings));
    return OK;
}

static status compare_uses(joiner *self, json_t *uses) {
    if (!uses)
        return fail("the runner's question did not arrive");
    const char *change = uses_change(self->memory, uses);
    channel_say(self->line.socket, (span){0}, SAY_USES,
                json_pack("{so}", "change", json_of_text(change ? change : "")));
    return OK;
}

static status start(joiner *self, json_t *orders) {
    if (!orders)
        return fail("the runner's orders did not arrive; are all paths UTF-8?");
    if (self->line.by_hand)
        fprintf(stderr, "joined the run at %s, which shows the progress\n", self->line.runner);
    return process_start_stage(self->memory, self->janitor, orders, self->listeners, &self->stage);
}

static bool says_done(const char *event) {
    SCRATCH(scratch);
    const char *kind = "";
    json_unpack(json_keep(scratch, json_loads(event, 0, NULL)), "{ss}", "event", &kind);
    return same(kind, "done");
}

static void pass_on(void *context, news kind, const char *text) {
    joiner *self = context;
    if (kind == NEWS_EVENT && says_done(text) && !findings_still_hold(self->demands))
        channel_send(self->line.socket, (span){0}, SAY_CHANGED, "");
    channel_send(self->line.socket, (span){0}, (char)kind, text);
}

/* It ends only when the runner says so or is lost, so that no engine ends the other members
 * before the runner has heard the cause. */
static status take_part(joiner *self) {
    for (;;) {
        SCRATCH(scratch);
        int feeds[PROCESS_FEEDS];
        int count = 0;
        message said;
        if (self->stage)
            process_list_feeds(self->stage, feeds, &count);
        TRY(caller_listen(scratch, &self->line, feeds, count, &said));
        if (said.mark == SAY_GOODBYE)
            return channel_unpack_outcome(said.fields);
        status outcome = said.mark == SAY_CHECK   ? get_ready(self, said.fields)
                         : said.mark == SAY_USES  ? compare_uses(self, said.fields)
                         : said.mark == SAY_START ? start(self, said.fields)
                                                  : OK;
        if (outcome != OK)
            channel_say(self->line.socket, (span){0}, SAY_TROUBLE, channel_pack_outcome(outcome));
        if (self->stage)
            process_attend(self->stage, pass_on, self);
    }
}

static status run(arena *memory, const void *given, text_list operands) {
    (void)given;
    (void)memory;
    SCRATCH(scratch);
    const char *ticket = operands.values[0];
    joiner self = {.memory = scratch};
    if (access(ticket, F_OK) != 0 && strstr(ticket, "/" HIDDEN_PREFIX))
        return refuse("%s does not see %s: that folder is not shared with the runner's host, or "
                      "the run has ended",
                      this_host(scratch), ticket);
    TRY(janitor_start(scratch, &self.janitor));
    TRY(caller_open(scratch, ticket, &self.line));
    introduce(&self, operands.values[1]);
    return take_part(&self);
}

const command command_join = {
    .name = "join",
    .operands = "TICKET STAGE",
    .summary = "Be one stage of a run on another host",
    .details = "A run whose placement file has a stage `by_hand` prints this command, and where "
               "its ticket is. The ticket holds the runner's address and a key for that stage of "
               "that run. Progress and notes appear at the runner. Both hosts need the same "
               "binary, and need share no files.",
    .least_operands = 2,
    .most_operands = 2,
    .run = run,
};
