#include "tools/sluice/plan/flow.h"

bool stage_learns(const plan *self, int position) {
    const filter *runs = filter_at(self, position);
    return runs->inputs && port_of_type(runs->outputs, "model") >= 0;
}

static int carrying_input(const plan *self, stage_output source) {
    const filter *runs = filter_at(self, source.stage);
    int input = port_position(runs->inputs, runs->outputs[source.port].name);
    return input < 0 ? 0 : input;
}

void flow_mark_to_input(const plan *self, int position, int input, bool *marks) {
    for (int i = 0; i < self->edge_count; i++) {
        const planned_edge *edge = &self->edges[i];
        if (marks[i] || edge->to_stage != position || edge->to_port != input)
            continue;
        marks[i] = true;
        flow_mark_to_output(self, edge_source(edge), marks);
    }
}

void flow_mark_to_output(const plan *self, stage_output source, bool *marks) {
    flow_mark_to_input(self, source.stage, carrying_input(self, source), marks);
}

/* A later input with an output of its name, such as a scaler's `test`, reaches only that. */
static void mark_from(const plan *self, stage_output source, bool *marks) {
    for (int i = 0; i < self->edge_count; i++) {
        const planned_edge *edge = &self->edges[i];
        if (marks[i] || !edge_leaves(edge, source))
            continue;
        marks[i] = true;
        const filter *reader = filter_at(self, edge->to_stage);
        const char *input = reader->inputs[edge->to_port].name;
        int only = edge->to_port > 0 ? port_position(reader->outputs, input) : -1;
        for (int output = 0; output < port_count(reader->outputs); output++)
            if ((only < 0 || output == only) && !same(reader->outputs[output].type, "model"))
                mark_from(self, (stage_output){edge->to_stage, output}, marks);
    }
}

bool *flow_from(arena *memory, const plan *self, stage_output source) {
    bool *marks = NEW(memory, bool, self->edge_count);
    mark_from(self, source, marks);
    return marks;
}

bool flow_includes(const plan *self, const bool *marks, stage_output source) {
    for (int i = 0; i < self->edge_count; i++)
        if (marks[i] && edge_leaves(&self->edges[i], source))
            return true;
    return false;
}

plan *flow_copy(arena *memory, const plan *self) {
    plan *copy = arena_copy(memory, self, sizeof *self);
    copy->stages =
        arena_copy(memory, self->stages, (size_t)self->stage_count * sizeof(planned_stage));
    copy->edges = arena_copy(memory, self->edges, (size_t)self->edge_count * sizeof(planned_edge));
    for (int i = 0; i < self->stage_count; i++)
        copy->stages[i].options = json_keep(memory, json_copy(self->stages[i].options));
    return copy;
}

void flow_redirect(plan *self, stage_output old, stage_output instead) {
    for (planned_edge *edge = self->edges; edge < self->edges + self->edge_count; edge++) {
        if (edge_leaves(edge, old)) {
            edge->from_stage = instead.stage;
            edge->from_port = instead.port;
        }
    }
}

void flow_drop_doubles(plan *self) {
    int kept = 0;
    for (int i = 0; i < self->edge_count; i++) {
        int earlier = 0;
        while (earlier < kept &&
               memcmp(&self->edges[earlier], &self->edges[i], sizeof(planned_edge)) != 0)
            earlier++;
        if (earlier == kept)
            self->edges[kept++] = self->edges[i];
    }
    self->edge_count = kept;
}
