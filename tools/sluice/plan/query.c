#include "tools/sluice/plan/query.h"

text_list planned_paths(arena *memory, const planned_stage *self, option_kind kind) {
    text_list paths = {0};
    for (const option *each = self->outline.filter->options; each && each->name; each++) {
        json_t *value = json_object_get(self->options, each->name);
        if (each->kind == kind && value)
            PUSH(memory, paths.values, paths.count) = json_string_value(value);
        if (each->kind == KIND_INPUTS && kind == KIND_INPUT)
            for (size_t i = 0; i < json_array_size(value); i++)
                PUSH(memory, paths.values, paths.count) =
                    json_string_value(json_array_get(value, i));
    }
    return paths;
}

int plan_position(const plan *self, const char *stage_name) {
    for (int i = 0; i < self->stage_count; i++)
        if (same(self->stages[i].outline.name, stage_name))
            return i;
    return -1;
}

void plan_mark_upstream(const plan *self, int position, bool *marks) {
    if (marks[position])
        return;
    marks[position] = true;
    for (int i = 0; i < self->edge_count; i++)
        if (self->edges[i].to_stage == position)
            plan_mark_upstream(self, self->edges[i].from_stage, marks);
}

bool *plan_upstream(arena *memory, const plan *self, int position) {
    bool *marks = NEW(memory, bool, self->stage_count);
    plan_mark_upstream(self, position, marks);
    return marks;
}

json_t *plan_part_to_json(arena *memory, const plan *self, const bool *marks) {
    json_t *pipeline = plan_to_json(memory, self);
    for (int i = 0; i < self->stage_count; i++)
        if (!marks[i])
            json_object_del(json_object_get(pipeline, "stages"), self->stages[i].outline.name);
    return pipeline;
}

json_t *plan_needed_by(arena *memory, const plan *self, int position) {
    return plan_with_replicas(
        self, plan_part_to_json(memory, self, plan_upstream(memory, self, position)));
}
