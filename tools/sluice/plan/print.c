/* From a plan back to a pipeline, as JSON or as YAML. */

#include "tools/sluice/plan/planner.h"

#include <ctype.h>
#include <yaml.h>

/* "stage" or "stage.port". */
static json_t *source_to_json(const plan *self, const planned_edge *edge) {
    const outline *sender = &self->stages[edge->from_stage].outline;
    if (port_count(sender->filter->outputs) == 1)
        return json_string(sender->name);
    return json_sprintf("%s.%s", sender->name, sender->filter->outputs[edge->from_port].name);
}

/* A stage's `from` in its shortest form, or NULL. */
static json_t *sources_to_json(arena *memory, const plan *self, int position) {
    const port *inputs = self->stages[position].outline.filter->inputs;
    json_t *from = json_keep(memory, json_object());
    for (int input = 0; input < port_count(inputs); input++) {
        json_t *sources = json_keep(memory, json_array());
        for (int i = 0; i < self->edge_count; i++)
            if (self->edges[i].to_stage == position && self->edges[i].to_port == input)
                json_array_append_new(sources, source_to_json(self, &self->edges[i]));
        size_t count = json_array_size(sources);
        if (count)
            json_object_set(from, inputs[input].name,
                            count == 1 ? json_array_get(sources, 0) : sources);
    }
    if (json_object_size(from) == 0)
        return NULL;
    json_t *first = json_object_get(from, inputs[0].name);
    return first && json_object_size(from) == 1 ? first : from;
}

json_t *plan_to_json(arena *memory, const plan *self) {
    json_t *stages = json_object();
    for (int i = 0; i < self->stage_count; i++) {
        const planned_stage *each = &self->stages[i];
        json_t *keys = json_pack("{s:s, s:O*}", "filter", each->outline.filter->name, "from",
                                 sources_to_json(memory, self, i));
        json_object_update(keys, each->options);
        json_object_set_new(stages, each->outline.name, keys);
    }
    return json_keep(memory, json_pack("{s:s, s:s*, s:o}", "name", self->name, "description",
                                       self->description, "stages", stages));
}

json_t *plan_with_replicas(const plan *self, json_t *pipeline) {
    for (const planned_stage *each = self->stages; each < self->stages + self->stage_count; each++)
        if (each->replicas > 1)
            json_object_set_new(
                json_object_get(json_object_get(pipeline, "stages"), each->outline.name),
                "replicas", json_integer(each->replicas));
    return pipeline;
}

typedef struct {
    arena *memory;
    yaml_document_t document;
    bool escape; /* the text is literal, so ${ must be written $${ */
} printer;

/* Whether a YAML reader might take the text for null, a flag, a number, a date or a merge. */
static bool needs_quotes(const char *text) {
    const char *const *words = NAMES("", "null", "true", "false", "yes", "no", "on", "off");
    for (; *words; words++)
        if (strcasecmp(*words, text) == 0)
            return true;
    return isdigit((unsigned char)text[0]) || strchr("+-.~<=", text[0]);
}

static int add_scalar(printer *self, const char *text, bool quoted) {
    return yaml_document_add_scalar(&self->document, NULL, (const yaml_char_t *)text, -1,
                                    quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                           : YAML_ANY_SCALAR_STYLE);
}

/* Gives the value's number in the document, or 0 if libyaml refuses it. */
static int add_value(printer *self, json_t *value, int depth);

static int add_list(printer *self, json_t *values, int depth) {
    int list = yaml_document_add_sequence(&self->document, NULL, YAML_FLOW_SEQUENCE_STYLE);
    for (size_t i = 0; list && i < json_array_size(values); i++) {
        int item = add_value(self, json_array_get(values, i), depth + 1);
        if (!item || !yaml_document_append_sequence_item(&self->document, list, item))
            return 0;
    }
    return list;
}

static int add_map(printer *self, json_t *entries, int depth) {
    enum { OPTION_DEPTH = 3 }; /* pipeline, stages, stage: an option stays on one line */
    int map = yaml_document_add_mapping(&self->document, NULL,
                                        depth < OPTION_DEPTH ? YAML_BLOCK_MAPPING_STYLE
                                                             : YAML_FLOW_MAPPING_STYLE);
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach(entries, name, entry) {
        int key = add_scalar(self, name, needs_quotes(name));
        int value = add_value(self, entry, depth + 1);
        if (!map || !key || !value ||
            !yaml_document_append_mapping_pair(&self->document, map, key, value))
            return 0;
    }
    return map;
}

static int add_value(printer *self, json_t *value, int depth) {
    if (json_is_object(value))
        return add_map(self, value, depth);
    if (json_is_array(value))
        return add_list(self, value, depth);
    if (json_is_null(value))
        return add_scalar(self, "null", false);
    const char *text = json_scalar_text(self->memory, value);
    return add_scalar(self, self->escape ? params_escape(self->memory, text) : text,
                      json_is_string(value) && needs_quotes(text));
}

status pipeline_print(json_t *pipeline, FILE *file) {
    SCRATCH(scratch);
    printer self = {.memory = scratch, .escape = !pipeline_has_params(pipeline)};
    yaml_emitter_t emitter;
    if (!yaml_document_initialize(&self.document, NULL, NULL, NULL, true, true) ||
        !add_value(&self, pipeline, 0) || !yaml_emitter_initialize(&emitter)) {
        yaml_document_delete(&self.document);
        return refuse("cannot print the pipeline: its text is not UTF-8");
    }
    yaml_emitter_set_output_file(&emitter, file);
    yaml_emitter_set_unicode(&emitter, true);
    yaml_emitter_set_width(&emitter, -1);
    bool written = yaml_emitter_dump(&emitter, &self.document) && yaml_emitter_flush(&emitter);
    status outcome = written ? OK : fail("cannot write the pipeline: %m");
    yaml_emitter_delete(&emitter);
    return outcome;
}
