#include "pipes/stage.h"

#include "pipes/events.h"
#include "pipes/ranks.h"
#include "pipes/sharing.h"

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
    int position = port_position(self->filter->inputs, input);
    TRY_AT(self->replica ? replica_read_parts(self->replica, self->memory, position, tree)
                         : inlet_read_parts(self->inlets[position], tree),
           "input '%s'", input);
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

status stage_close_round(stage *self) {
    for (int i = 0; i < MOST_PORTS; i++)
        if (self->outlets[i])
            TRY_AT(outlet_close_round(self->outlets[i]), "output '%s'",
                   self->filter->outputs[i].name);
    return OK;
}

void stage_enter_round(stage *self, round_label label) {
    if (*label.key)
        arena_recycle();
    self->round = label;
    self->round.key = text_from(self->lasting, span_of(label.key));
    events_set_round(label.key);
    checkpoint_places places = self->orders->checkpoints;
    places.await_turn = self->replica ? replica_await_turn : NULL;
    places.waiter = self->replica;
    if (team_leads(ranks_team()))
        checkpoint_enter_round(places, self->round.key);
}

status stage_begin_round(stage *self, round_label label) {
    if (!*label.key)
        return fail("a round needs a key");
    if (self->makes_rounds)
        TRY(stage_close_round(self));
    else if (*self->round.key)
        return refuse("this stage makes rounds, and its input already has them");
    for (int i = 0; i < MOST_PORTS; i++)
        if (self->outlets[i] && outlet_in_round(self->outlets[i]))
            return fail("rows were emitted before the first round began");
    self->makes_rounds = true;
    stage_enter_round(self, label);
    return self->replica ? replica_begin_round(self->replica, &label) : OK;
}

bool stage_claim(stage *self) {
    return !self->replica || replica_claim(self->replica);
}

bool stage_claim_if_free(stage *self) {
    return !self->replica || replica_claim_if_free(self->replica);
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
