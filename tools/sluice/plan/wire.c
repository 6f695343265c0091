/* Turns each stage's `from` into edges, and puts every stage after its sources. */

#include "pipes/schema.h"
#include "tools/sluice/plan/planner.h"
#include "tools/sluice/plan/read.h"

static const char *const *port_names(arena *memory, const port *ports) {
    const char **names = NEW(memory, const char *, port_count(ports) + 1);
    for (int i = 0; i < port_count(ports); i++)
        names[i] = ports[i].name;
    return names;
}

status plan_find_output(const plan *self, const char *source, int *position, int *output) {
    SCRATCH(scratch);
    char *port_name = text_from(scratch, span_of(source));
    const char *name = strsep(&port_name, ".");
    const char **names = NEW(scratch, const char *, self->stage_count + 1);
    for (int i = 0; i < self->stage_count; i++)
        names[i] = self->stages[i].outline.name;
    *position = text_position(names, name);
    if (*position < 0)
        return refuse_unknown("stage", name, names);
    const filter *sender = self->stages[*position].outline.filter;
    if (!port_count(sender->outputs))
        return refuse("the stage '%s' (%s) has no output to read", name, sender->name);
    *output = port_name ? port_position(sender->outputs, port_name) : 0;
    if (*output < 0)
        TRY_AT(refuse_unknown("output", port_name, port_names(scratch, sender->outputs)), "%s",
               sender->name);
    return OK;
}

static status add_edge(planner *self, planned_edge edge, const node *source) {
    plan *built = self->plan;
    TRY(node_require(source, NODE_TEXT, "a source, such as split.train,"));
    const char *sender =
        text_from(self->draft.memory, (span){source->text, strcspn(source->text, ".")});
    if (text_position(self->omitted.values, sender) >= 0)
        return OK;
    TRY_NODE(plan_find_output(built, source->text, &edge.from_stage, &edge.from_port), source);
    const outline *receiver = &built->stages[edge.to_stage].outline;
    const port *input = &receiver->filter->inputs[edge.to_port];
    const port *output = &built->stages[edge.from_stage].outline.filter->outputs[edge.from_port];
    if (!schema_feeds(output->type, input->type))
        return refuse_at(source, "'%s' gives %s, but the input '%s' of '%s' (%s) takes %s",
                         source->text, output->type, input->name, receiver->name,
                         receiver->filter->name, input->type);
    for (int i = built->edge_count - 1; i >= 0 && built->edges[i].to_stage == edge.to_stage; i--) {
        if (memcmp(&built->edges[i], &edge, sizeof edge) == 0)
            return refuse_at(source, "'%s' feeds the input '%s' twice", source->text, input->name);
        if (built->edges[i].to_port == edge.to_port && schema_is_parts(input->type) &&
            !input->several)
            return refuse_at(source, "the input '%s' takes one %s", input->name, input->type);
    }
    PUSH(self->memory, built->edges, built->edge_count) = edge;
    return OK;
}

static status wire_input(planner *self, planned_edge end, node *sources) {
    TRY(node_read_as(self->draft.memory, NODE_LIST, &sources));
    if (sources->kind != NODE_LIST)
        return add_edge(self, end, sources);
    for (int i = 0; i < sources->count; i++)
        TRY(add_edge(self, end, sources->values[i]));
    return OK;
}

static status wire_stage(planner *self, int position) {
    const filter *receiver = self->plan->stages[position].outline.filter;
    const node *from = self->sources[position];
    const node *name = self->draft.stages[position].name;
    const char *const *inputs = port_names(self->draft.memory, receiver->inputs);
    for (int i = 0; from && i < from->count; i++)
        TRY(node_require_known(from->keys[i], "input", inputs));
    for (int i = 0; inputs[i]; i++) {
        int edges_before = self->plan->edge_count;
        node *sources = from ? node_get(from, inputs[i]) : NULL;
        if (sources)
            TRY(wire_input(self, (planned_edge){.to_stage = position, .to_port = i}, sources));
        if (self->plan->edge_count == edges_before && !receiver->inputs[i].optional)
            return refuse_at(name, "the stage '%s' (%s) needs its input '%s': from: {%s: STAGE}",
                             name->text, receiver->name, inputs[i], inputs[i]);
    }
    return OK;
}

enum { UNPLACED = -1 };

/* A source of the stage that has no place yet, or -1. */
static int unplaced_source(const plan *built, const int *places, int position) {
    for (int i = 0; i < built->edge_count; i++)
        if (built->edges[i].to_stage == position && places[built->edges[i].from_stage] == UNPLACED)
            return built->edges[i].from_stage;
    return -1;
}

/* Every stage still unplaced waits for another, so walking upstream must come round. */
static status refuse_cycle(const planner *self, const int *places) {
    const plan *built = self->plan;
    int start = 0;
    while (places[start] != UNPLACED)
        start++;
    for (int step = 0; step < built->stage_count; step++)
        start = unplaced_source(built, places, start);
    const char *cycle = built->stages[start].outline.name;
    int each = start;
    do {
        each = unplaced_source(built, places, each);
        cycle =
            text_format(self->draft.memory, "%s -> %s", built->stages[each].outline.name, cycle);
    } while (each != start);
    return refuse_at(self->sources[start], "the stages form a cycle: %s", cycle);
}

/* places: [stage_count], where each stage as written goes. */
static status find_order(const planner *self, int *places) {
    const plan *built = self->plan;
    int *waiting = NEW(self->draft.memory, int, built->stage_count);
    for (int i = 0; i < built->stage_count; i++)
        places[i] = UNPLACED;
    for (int i = 0; i < built->edge_count; i++)
        waiting[built->edges[i].to_stage]++;
    for (int place = 0; place < built->stage_count; place++) {
        int next = 0;
        while (next < built->stage_count && (places[next] != UNPLACED || waiting[next]))
            next++;
        if (next == built->stage_count)
            return refuse_cycle(self, places);
        places[next] = place;
        for (int i = 0; i < built->edge_count; i++)
            waiting[built->edges[i].to_stage] -= built->edges[i].from_stage == next;
    }
    return OK;
}

void planner_link_outlines(plan *built) {
    for (int i = 0; i < built->edge_count; i++) {
        const planned_edge *edge = &built->edges[i];
        outline *sender = &built->stages[edge->from_stage].outline;
        outline *receiver = &built->stages[edge->to_stage].outline;
        sender->used[edge->from_port] = true;
        if (!receiver->sources[edge->to_port])
            receiver->sources[edge->to_port] = sender;
    }
}

static void arrange(planner *self, const int *places) {
    plan *built = self->plan;
    planned_stage *stages = NEW(self->memory, planned_stage, built->stage_count);
    for (int i = 0; i < built->stage_count; i++)
        stages[places[i]] = built->stages[i];
    built->stages = stages;
    for (int i = 0; i < built->edge_count; i++) {
        planned_edge *edge = &built->edges[i];
        edge->from_stage = places[edge->from_stage];
        edge->to_stage = places[edge->to_stage];
    }
    planner_link_outlines(built);
}

status planner_wire(planner *self) {
    int count = self->plan->stage_count;
    int *places = NEW(self->draft.memory, int, count);
    for (int i = 0; i < count; i++)
        TRY(wire_stage(self, i));
    TRY(find_order(self, places));
    arrange(self, places);
    for (int i = 0; i < count; i++) {
        const outline *wired = &self->plan->stages[places[i]].outline;
        if (wired->filter->check && !self->sketch)
            TRY_AT(wired->filter->check(wired), "%s: stage '%s'",
                   self->draft.stages[i].name->origin.place, wired->name);
    }
    return OK;
}
