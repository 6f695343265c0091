#include "pipes/host.h"

#include "pipes/events.h"
#include "pipes/files.h"
#include "pipes/glimpse.h"
#include "pipes/lead.h"
#include "pipes/outlet.h"
#include "pipes/ranks.h"
#include "pipes/replica.h"
#include "pipes/schema.h"
#include "pipes/sharing.h"
#include "pipes/tripwires.h"

#include <malloc.h>

struct stage {
    const stage_orders *orders;
    const filter *filter;
    void *settings;
    json_t *options;
    arena *lasting;
    arena *memory;
    void *state;
    inlet *inlets[MOST_PORTS]; /* NULL where nothing is connected */
    outlet *outlets[MOST_PORTS];
    lead *lead; /* in a stage with replicas, each process has one of these two */
    replica *replica;
    glimpse *glimpse;
    round_label round;
    bool makes_rounds;
    pending_file **files;
    int file_count;
    double busy_since; /* when the first input came */
};

const filter *stage_filter(const stage *self) {
    return self->filter;
}

const void *stage_settings(const stage *self) {
    return self->settings;
}

json_t *stage_options(const stage *self) {
    return self->options;
}

uint64_t stage_seed(const stage *self) {
    return self->orders->seed;
}

const round_label *stage_round(const stage *self) {
    return &self->round;
}

arena *stage_arena(stage *self) {
    return self->memory;
}

arena *stage_lasting_arena(stage *self) {
    return self->lasting;
}

void *stage_state(stage *self, size_t size) {
    if (!self->state)
        self->state = arena_alloc(self->lasting, size, 1);
    return self->state;
}

static inlet *inlet_named(const stage *self, const char *name) {
    int position = port_position(self->filter->inputs, name);
    return position < 0 ? NULL : self->inlets[position];
}

static outlet *outlet_named(const stage *self, const char *name) {
    int position = port_position(self->filter->outputs, name);
    return position < 0 ? NULL : self->outlets[position];
}

bool stage_has_input(const stage *self, const char *input) {
    return inlet_named(self, input) != NULL;
}

bool stage_has_output(const stage *self, const char *output) {
    int position = port_position(self->filter->outputs, output);
    return position >= 0 && self->orders->outputs[position].count > 0;
}

static status require_input(const stage *self, const char *input) {
    return stage_has_input(self, input) ? OK : fail("nothing feeds the input '%s'", input);
}

status stage_read(stage *self, const char *input, table **rows) {
    TRY(require_input(self, input));
    TRY_AT(inlet_read(inlet_named(self, input), rows), "input '%s'", input);
    glimpse_input(self->glimpse, *rows);
    return OK;
}

status stage_next(stage *self, const char *input, table **batch) {
    TRY(require_input(self, input));
    int position = port_position(self->filter->inputs, input);
    TRY_AT(self->replica ? replica_next(self->replica, position, batch)
                         : inlet_next(self->inlets[position], batch),
           "input '%s'", input);
    glimpse_input(self->glimpse, *batch);
    return OK;
}

status stage_read_parts(stage *self, const char *input, parts **tree) {
    TRY(require_input(self, input));
    TRY_AT(inlet_read_parts(inlet_named(self, input), tree), "input '%s'", input);
    return OK;
}

status stage_next_parts(stage *self, const char *input, arena *memory, sent_parts *sent) {
    TRY(require_input(self, input));
    text_list names = self->orders->senders[port_position(self->filter->inputs, input)];
    TRY_AT(inlet_next_parts(inlet_named(self, input), memory, names, sent), "input '%s'", input);
    return OK;
}

status stage_emit(stage *self, const char *output, const table *rows) {
    if (!self->filter->inputs)
        events_count_rows(rows->rows);
    int position = port_position(self->filter->outputs, output);
    if (position < 0 || !team_leads(ranks_team()))
        return OK;
    if (self->replica) {
        TRY_AT(replica_emit(self->replica, position, rows), "output '%s'", output);
        return OK;
    }
    if (self->outlets[position])
        TRY_AT(outlet_rows(self->outlets[position], &self->round, rows), "output '%s'", output);
    return glimpse_output(self->glimpse, &self->filter->outputs[position], &self->round, rows);
}

status stage_emit_parts(stage *self, const char *output, const parts *tree) {
    if (self->replica && stage_has_output(self, output))
        return replica_emit_parts(self->replica, port_position(self->filter->outputs, output),
                                  tree);
    if (outlet_named(self, output))
        TRY_AT(outlet_parts(outlet_named(self, output), &self->round, tree), "output '%s'", output);
    return OK;
}

static status close_round(stage *self) {
    for (int i = 0; i < MOST_PORTS; i++)
        if (self->outlets[i])
            TRY_AT(outlet_close_round(self->outlets[i]), "output '%s'",
                   self->filter->outputs[i].name);
    return OK;
}

static void enter_round(stage *self, round_label label) {
    if (*label.key)
        arena_recycle();
    self->round = label;
    self->round.key = text_from(self->lasting, span_of(label.key));
    events_set_round(label.key);
    if (team_leads(ranks_team()))
        checkpoint_enter_round(self->orders->checkpoints, self->round.key);
}

status stage_begin_round(stage *self, round_label label) {
    if (!*label.key)
        return fail("a round needs a key");
    if (self->makes_rounds)
        TRY(close_round(self));
    else if (*self->round.key)
        return refuse("this stage makes rounds, and its input already has them");
    for (int i = 0; i < MOST_PORTS; i++)
        if (self->outlets[i] && outlet_in_round(self->outlets[i]))
            return fail("rows were emitted before the first round began");
    self->makes_rounds = true;
    enter_round(self, label);
    return self->replica ? replica_begin_round(self->replica, &label) : OK;
}

bool stage_claim(stage *self) {
    return !self->replica || replica_claim(self->replica);
}

bool stage_owns(const stage *self, int64_t piece) {
    return !self->replica || replica_owns(self->replica, piece);
}

status stage_add_up(stage *self, int64_t *counts, int64_t length) {
    return stage_gather(self, counts, (size_t)length * sizeof *counts);
}

/* Where all replicas but one have zeros, the sum is that one's bytes. */
status stage_gather(stage *self, void *array, size_t bytes) {
    return self->replica ? replica_add_up(self->replica, array, bytes) : OK;
}

status stage_create(stage *self, const char *path, FILE **file) {
    pending_file *opened;
    TRY(pending_open(self->lasting, path, &opened));
    PUSH(self->lasting, self->files, self->file_count) = opened;
    *file = opened->file;
    return OK;
}

static status open_ports(stage *self, switchboard *board) {
    const stage_orders *orders = self->orders;
    for (int i = 0; i < port_count(self->filter->inputs); i++) {
        const port *each = &self->filter->inputs[i];
        if (orders->inputs[i].count > 1 && schema_is_parts(each->type) && !each->several)
            return refuse("input '%s': one %s is needed, and %d were given", each->name, each->type,
                          orders->inputs[i].count);
        if (orders->inputs[i].count)
            TRY_AT(inlet_open_for(ranks_team(), self->lasting, board, each->type, orders->inputs[i],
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
    enter_round(self, label);
    status outcome = self->lead ? lead_run(self->lead) : perform(self, self->filter->run);
    if (outcome != OK && *self->round.key)
        error_prefix("round %s", self->round.key);
    TRY(outcome);
    TRY(close_round(self));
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
    for (int i = 0; i < self->file_count; i++)
        TRY(pending_commit(self->files[i]));
    return OK;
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
    stage self = {.orders = orders, .filter = orders->filter, .lasting = lasting};
    self.memory = arena_new(lasting);
    self.glimpse = glimpse_new(lasting, orders->names);
    self.round = round_named("");
    tripwires *wires;
    TRY(tripwires_lay(lasting, orders, &wires));
    status outcome = ranks_run(orders->ranked ? orders->members : 1, live, &self);
    arena_clear(self.memory);
    return outcome == OK ? tripwires_lift(wires) : outcome;
}
