#include "pipes/host.h"

#include "pipes/events.h"
#include "pipes/ranks.h"
#include "pipes/schema.h"
#include "pipes/sharing.h"
#include "pipes/stage.h"
#include "pipes/tripwires.h"

#include <malloc.h>

static status open_ports(stage *self, switchboard *board) {
    const stage_orders *orders = self->orders;
    for (int i = 0; i < port_count(self->filter->inputs); i++) {
        const port *each = &self->filter->inputs[i];
        if (orders->inputs[i].count > 1 && schema_is_parts(each->type) && !each->several)
            return refuse("input '%s': one %s is needed, and %d were given", each->name, each->type,
                          orders->inputs[i].count);
        if (orders->inputs[i].count)
            TRY_AT(inlet_open(ranks_team(), self->lasting, board, each->type, orders->inputs[i],
                              &self->inlets[i]),
                   "input '%s'", each->name);
        else if (!each->optional)
            return refuse("nothing feeds the input '%s'", each->name);
    }
    for (int i = 0; i < port_count(self->filter->outputs); i++) {
        const port *each = &self->filter->outputs[i];
        if (orders->outputs[i].count && team_leads(ranks_team()))
            TRY_AT(outlet_open(self->lasting, board, each->type, orders->outputs[i],
                               &self->outlets[i]),
                   "output '%s'", each->name);
    }
    return OK;
}

static status open_edges(stage *self) {
    const stage_orders *orders = self->orders;
    switchboard *board = switchboard_new(self->lasting, orders->patience);
    switchboard_use_keys(board, orders->keys);
    bool has_replicas = orders->members > 1 && !orders->ranked;
    if (has_replicas && orders->member > 0)
        return replica_open(self->lasting, board, orders, self->inlets, &self->replica);
    TRY(open_ports(self, board));
    return has_replicas ? lead_open(self, orders, board, self->inlets, self->glimpse, &self->lead)
                        : OK;
}

/* Calls the filter's `run` or `finish`, which may be NULL. */
static status perform(stage *self, status (*step)(stage *self)) {
    status outcome = step ? step(self) : OK;
    return self->replica ? replica_conclude(self->replica, outcome) : outcome;
}

static status run_round(stage *self, round_label label) {
    if (!self->busy_since)
        self->busy_since = clock_seconds();
    stage_enter_round(self, label);
    status outcome = self->lead ? lead_run(self->lead) : perform(self, self->filter->run);
    if (outcome != OK && *self->round.key)
        error_prefix("round %s", self->round.key);
    TRY(outcome);
    TRY(stage_close_round(self));
    arena_clear(self->memory);
    return OK;
}

static bool deals_rounds(const stage *self) {
    return self->lead && filter_shares(self->filter) == SHARE_ROUNDS;
}

static status next_round(stage *self, const round_label **label) {
    if (self->replica)
        return replica_next_round(self->replica, self->memory, label);
    if (deals_rounds(self))
        return lead_next_round(self->lead, label);
    return inlets_next_round(self->memory, self->inlets, MOST_PORTS, label);
}

static status run_rounds(stage *self) {
    bool is_source = !self->replica;
    for (int i = 0; i < MOST_PORTS; i++)
        is_source &= !self->inlets[i];
    if (is_source && deals_rounds(self))
        return refuse("without an input there are no rounds to share");
    if (is_source)
        return run_round(self, round_named(""));
    for (;;) {
        const round_label *label;
        TRY(next_round(self, &label));
        if (!label)
            return OK;
        TRY(run_round(self, *label));
    }
}

static status finish(stage *self) {
    events_set_round("");
    TRY(self->lead ? lead_finish(self->lead) : perform(self, self->filter->finish));
    if (self->replica)
        return replica_end(self->replica);
    for (int i = 0; i < MOST_PORTS; i++)
        if (self->outlets[i])
            TRY(outlet_end(self->outlets[i]));
    return stage_commit_files(self);
}

static int64_t rows_read(const stage *self, int input) {
    return self->lead ? lead_rows_read(self->lead, input) : inlet_row_count(self->inlets[input]);
}

static status report_totals(const stage *self) {
    json_t *inputs = json_object();
    json_t *outputs = json_object();
    for (int i = 0; i < MOST_PORTS; i++) {
        if (self->inlets[i])
            json_object_set_new(inputs, self->filter->inputs[i].name,
                                json_pack("{sI}", "rows", rows_read(self, i)));
        if (self->outlets[i])
            json_object_set_new(outputs, self->filter->outputs[i].name,
                                json_pack("{sIsI}", "rows", outlet_row_count(self->outlets[i]),
                                          "bytes", outlet_byte_count(self->outlets[i])));
    }
    double seconds = self->busy_since ? clock_seconds() - self->busy_since : 0;
    json_t *totals = json_keep(self->lasting, json_pack("{sososf}", "inputs", inputs, "outputs",
                                                        outputs, "seconds", seconds));
    TRY(glimpse_finish(self->glimpse, totals));
    events_send("done", json_incref(totals));
    return OK;
}

static status live(void *context) {
    stage *self = context;
    TRY(options_read(self->lasting, self->filter->options, self->orders->options, &self->settings,
                     &self->options));
    outline unwired = {.name = "", .filter = self->filter, .settings = self->settings};
    if (self->filter->check)
        TRY(self->filter->check(&unwired));
    if (ranks_team().followers)
        TRY(ranks_check(&unwired));
    TRY(open_edges(self));
    TRY(run_rounds(self));
    TRY(finish(self));
    TRY(report_totals(self));
    malloc_trim(0); /* the wait may last as long as the next stage computes */
    for (int i = 0; i < MOST_PORTS; i++)
        if (self->outlets[i])
            TRY_AT(outlet_wait(self->outlets[i]), "output '%s'", self->filter->outputs[i].name);
    return OK;
}

status host_run(const stage_orders *orders) {
    SCRATCH(lasting);
    stage self = {
        .filter = orders->filter, .seed = orders->seed, .lasting = lasting, .orders = orders};
    self.memory = arena_new(lasting);
    self.glimpse = glimpse_new(lasting, orders->names);
    self.round = round_named("");
    tripwires *wires;
    TRY(tripwires_lay(lasting, orders, &wires));
    status outcome = ranks_run(orders->ranked ? orders->members : 1, live, &self);
    arena_clear(self.memory);
    return outcome == OK ? tripwires_lift(wires) : outcome;
}
