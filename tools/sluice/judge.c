#include "tools/sluice/judge.h"

#include "pipes/cut.h"
#include "tools/sluice/plan/query.h"

status judge_choose(const char *const *names, const char *wanted, const char **chosen) {
    SCRATCH(scratch);
    if (!names[0])
        return refuse("no stage gives metrics; add one such as evaluate.ranking");
    int position = wanted || names[1] ? text_position(names, wanted ? wanted : "quality") : 0;
    if (position < 0 && wanted)
        return refuse_unknown("evaluating stage", wanted, names);
    if (position < 0)
        return refuse("several stages give metrics; name one of %s",
                      text_join(scratch, names, ", "));
    *chosen = names[position];
    return OK;
}

status judge_in_plan(const plan *self, const char *wanted, int *position) {
    SCRATCH(scratch);
    const char **names = NEW(scratch, const char *, self->stage_count + 1);
    for (int i = 0, count = 0; i < self->stage_count; i++)
        if (port_of_type(self->stages[i].outline.filter->outputs, "metrics") >= 0)
            names[count++] = self->stages[i].outline.name;
    const char *chosen;
    TRY(judge_choose(names, wanted, &chosen));
    *position = plan_position(self, chosen);
    return OK;
}

const char *metric_usual(json_t *metrics) {
    const char *name;
    json_t *value;
    json_object_foreach(metrics, name, value) {
        if (text_starts_with(name, "ndcg@") || same(name, "rmse"))
            return name;
    }
    return json_object_iter_key(json_object_iter(metrics));
}

status metric_require(json_t *metrics, const char *name) {
    if (json_object_get(metrics, name))
        return OK;
    SCRATCH(scratch);
    const char **known = NEW(scratch, const char *, json_object_size(metrics) + 1);
    int count = 0;
    for (void *at = json_object_iter(metrics); at; at = json_object_iter_next(metrics, at))
        known[count++] = json_object_iter_key(at);
    return refuse_unknown("metric", name, known);
}

const char *setting_text(arena *memory, json_t *value) {
    if (!value || json_is_null(value))
        return "-";
    if (!json_is_array(value) && !json_is_object(value))
        return json_scalar_text(memory, value);
    const char **pieces = NULL;
    int count = 0;
    for (size_t i = 0; i < json_array_size(value); i++) {
        const char *piece = setting_text(memory, json_array_get(value, i));
        PUSH(memory, pieces, count) = piece;
    }
    const char *key;
    json_t *entry;
    json_object_foreach(value, key, entry) {
        const char *piece = text_format(memory, "%s: %s", key, setting_text(memory, entry));
        PUSH(memory, pieces, count) = piece;
    }
    PUSH(memory, pieces, count) = NULL;
    return text_format(memory, json_is_array(value) ? "[%s]" : "{%s}",
                       text_join(memory, pieces, ", "));
}
