/* Sets a version's recipe between this run's split and this run's judge.
 *
 * A recipe is the stages between the split and the saved model. It is read from the stored pipeline
 * as JSON, since the files that the whole pipeline named may be gone. */
#include "pipes/cut.h"
#include "pipes/files.h"
#include "pipes/schema.h"
#include "tools/sluice/judge.h"
#include "tools/sluice/plan/flow.h"
#include "tools/sluice/plan/query.h"
#include "tools/sluice/publish/publication.h"

/* Copies stages of one pipeline into the rival's. */
typedef struct graft {
    arena *memory;
    const plan *tonight;
    contest terms;
    rival *result;
    json_t *from;      /* the stages to copy from */
    const char *split; /* among them */
    json_t *uses;      /* stage -> path -> checksum, for its programs */
    const char *model; /* the recipe's last stage, in the rival */
    /* Gives the rival's source for a source of `from`. */
    status (*carry)(struct graft *self, const char *source, const char **carried);
} graft;

static const char *stage_in(arena *memory, const char *source) {
    return text_from(memory, (span){source, strcspn(source, ".")});
}

static const char *filter_in(json_t *stages, const char *name) {
    const char *found = json_string_value(json_object_get(json_object_get(stages, name), "filter"));
    return found ? found : "";
}

/* The stage that first feeds a stage's first input, or NULL. */
static const char *feeder_of(arena *memory, json_t *stages, const char *name) {
    json_t *from = json_object_get(json_object_get(stages, name), "from");
    from = json_is_object(from) ? json_object_iter_value(json_object_iter(from)) : from;
    from = json_is_array(from) ? json_array_get(from, 0) : from;
    return json_is_string(from) ? stage_in(memory, json_string_value(from)) : NULL;
}

static bool has_final_round(json_t *stages, const char *name) {
    return json_is_true(json_object_get(json_object_get(stages, name), "final"));
}

static bool is_divider(json_t *stages, const char *name) {
    return text_position(NAMES("clean.split", "clean.windows"), filter_in(stages, name)) >= 0;
}

/* Where a recipe's rows come from: the split with a final round or, for a model that was published
 * without one, the first split or else the stage that read them. */
static const char *split_before(arena *memory, json_t *stages, const char *trainer) {
    const char *found = NULL;
    const char *name = trainer;
    for (size_t steps = json_object_size(stages); name && steps > 0; steps--) {
        if (is_divider(stages, name) && has_final_round(stages, name))
            return name;
        bool reads = text_starts_with(filter_in(stages, name), "ingest.");
        const char *feeder = feeder_of(memory, stages, name);
        if (is_divider(stages, name) || (!found && (reads || !feeder)))
            found = name;
        name = feeder;
    }
    return found;
}

int trainer_of(const plan *self, int writer) {
    const planned_edge *edge = self->edges;
    while (edge->to_stage != writer || edge->to_port != 0)
        edge++;
    return edge->from_stage;
}

status contest_find(const plan *self, int writer, contest *found) {
    SCRATCH(scratch);
    const write_model_settings *with = self->stages[writer].outline.settings;
    json_t *stages = json_object_get(plan_to_json(scratch, self), "stages");
    found->writer = writer;
    found->trainer = trainer_of(self, writer);
    const char *trainer = name_at(self, found->trainer);
    const char *split = split_before(scratch, stages, trainer);
    TRY(judge_in_plan(self, with->judge, &found->judge));
    if (!plan_upstream(scratch, self, found->judge)[found->trainer] || !is_divider(stages, split) ||
        !has_final_round(stages, split))
        return refuse("'%s' must both give the model that '%s' judges and fit it again on all the "
                      "data; train it on a split with `final: true`",
                      trainer, name_at(self, found->judge));
    found->split = plan_position(self, split);
    return OK;
}

/* Gives the rival a stage that sends what this output of the run sent. */
static const char *replay_of(graft *self, stage_output source) {
    const char *name =
        text_format(self->memory, "replay_%s_%s", name_at(self->tonight, source.stage),
                    filter_at(self->tonight, source.stage)->outputs[source.port].name);
    json_t *stages = json_object_get(self->result->pipeline, "stages");
    if (!json_object_get(stages, name)) {
        json_t *reader = json_pack("{ss sb}", "filter", "ingest.stream", "final", false);
        json_object_set_new(stages, name, reader);
        PUSH(self->memory, self->result->replays, self->result->replay_count) =
            (replay){source.stage, source.port, reader};
    }
    return name;
}

static status carry_sources(graft *self, json_t *from) {
    const char *carried;
    if (json_is_string(from)) {
        TRY(self->carry(self, json_string_value(from), &carried));
        json_string_set(from, carried);
    }
    for (size_t i = 0; i < json_array_size(from); i++)
        TRY(carry_sources(self, json_array_get(from, i)));
    for (void *at = json_object_iter(from); at; at = json_object_iter_next(from, at))
        TRY(carry_sources(self, json_object_iter_value(at)));
    return OK;
}

/* Copies the stage of `source` with all that feeds it, under its name after `prefix`. */
static status copy_stage(graft *self, const char *source, const char *prefix,
                         const char **carried) {
    const char *name = stage_in(self->memory, source);
    json_t *stages = json_object_get(self->result->pipeline, "stages");
    *carried = text_format(self->memory, "%s%s", prefix, source);
    if (json_object_get(stages, stage_in(self->memory, *carried)))
        return OK;
    json_t *copy = json_deep_copy(json_object_get(self->from, name));
    if (json_object_set_new(stages, stage_in(self->memory, *carried), copy) != 0)
        return refuse("its pipeline lacks the stage '%s'", name);
    return carry_sources(self, json_object_get(copy, "from"));
}

static status check_programs(const graft *self, const char *name) {
    const char *path;
    json_t *stated;
    json_object_foreach(json_object_get(self->uses, name), path, stated) {
        checksum found;
        TRY(checksum_of_file(path, -1, &found));
        if (!json_is_string(stated) || !same(found.text, json_string_value(stated)))
            return refuse("%s has changed since", path);
    }
    return OK;
}

static status carry_part(graft *self, const char *name, const char **carried) {
    const outline *split = &self->tonight->stages[self->terms.split].outline;
    int output = port_position(split->filter->outputs, name);
    if (output < 0 || (!split->used[output] && same(name, "validation")))
        return refuse("it needs the output `%s` of '%s', which this run lacks", name, split->name);
    *carried = replay_of(self, (stage_output){self->terms.split, output});
    return OK;
}

/* Whether the stage is the split, or one that the split's rows come through. */
static bool gives_data(const graft *self, const char *name) {
    const char *each = self->split;
    for (size_t steps = json_object_size(self->from); each && steps > 0; steps--) {
        if (same(each, name))
            return true;
        each = feeder_of(self->memory, self->from, each);
    }
    return false;
}

static status carry_recipe(graft *self, const char *source, const char **carried) {
    const char *name = stage_in(self->memory, source);
    if (same(filter_in(self->from, name), "ingest.model"))
        return refuse("its model was loaded, not trained");
    if (!gives_data(self, name)) {
        TRY(check_programs(self, name));
        return copy_stage(self, source, "current_", carried);
    }
    const char *output = source[strlen(name)] ? source + strlen(name) + 1 : "rows";
    if (is_divider(self->from, self->split) ? same(name, self->split) : same(output, "rows"))
        return carry_part(self, same(output, "rows") ? "train" : output, carried);
    stage_output own;
    TRY_AT(plan_find_output(self->tonight, source, &own.stage, &own.port), "it reads '%s'", source);
    *carried = replay_of(self, own);
    return OK;
}

static status carry_judging(graft *self, const char *source, const char **carried) {
    stage_output own;
    TRY(plan_find_output(self->tonight, source, &own.stage, &own.port));
    if (own.stage == self->terms.trainer && own.port == 0)
        *carried = self->model;
    else if (plan_upstream(self->memory, self->tonight, own.stage)[self->terms.trainer] ||
             schema_is_parts(filter_at(self->tonight, own.stage)->outputs[own.port].type))
        return copy_stage(self, source, "", carried);
    else
        *carried = replay_of(self, own);
    return OK;
}

/* `stored` is a version's record, or stands for one. */
static status graft_recipe(graft self, json_t *stored) {
    json_t *model;
    const char *writer;
    if (json_unpack(stored, "{ss s{so} s?o}", "stage", &writer, "pipeline", "stages", &self.from,
                    "uses", &self.uses) != 0 ||
        json_unpack(self.from, "{s{so}}", writer, "from", &model) != 0)
        return refuse("its record names no recipe");
    const char *source =
        json_string_value(json_is_object(model) ? json_object_get(model, "model") : model);
    self.split =
        source ? split_before(self.memory, self.from, stage_in(self.memory, source)) : NULL;
    if (!self.split)
        return refuse("its record names no recipe");
    self.result->pipeline =
        json_keep(self.memory, json_pack("{ss s{}}", "name", "current", "stages"));
    self.carry = carry_recipe;
    TRY(carry_recipe(&self, source, &self.model));

    const char *judge;
    self.from = json_object_get(plan_to_json(self.memory, self.tonight), "stages");
    self.carry = carry_judging;
    return copy_stage(&self, name_at(self.tonight, self.terms.judge), "", &judge);
}

rival rival_plan(arena *memory, const plan *self, contest terms, json_t *current) {
    rival old = {0};
    rival own = {0};
    if (graft_recipe((graft){memory, self, terms, &old}, current) != OK)
        return (rival){.obstacle = text_from(memory, span_of(error_message()))};
    json_t *tonight = json_keep(memory, json_pack("{ss sO}", "stage", name_at(self, terms.writer),
                                                  "pipeline", plan_to_json(memory, self)));
    bool unchanged = graft_recipe((graft){memory, self, terms, &own}, tonight) == OK &&
                     json_equal(old.pipeline, own.pipeline);
    return unchanged ? (rival){0} : old;
}
