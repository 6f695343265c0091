/* ingest.items: items with a description, and perhaps a type and a picture. */

#include "filters/ingest/talk/forms.h"

typedef struct {
    const char *path;
    talk_form format;
    const char *encoding;
} settings;

static const option options[] = {
    FORM_OPTIONS(settings),
    {0},
};

static const char aspect_letters[] = "FMCE";
enum { ASPECTS = sizeof aspect_letters - 1 };

typedef struct {
    table *rows;
    /* The item of FASCODE whose lines are being read; NULL before the first. */
    arena *of_item;
    const char *id, *slot, *type;
    passage text;
    passage aspects[ASPECTS];
} reader;

static bool is_listed(const reader *self, span id) {
    return dictionary_find(self->rows->columns[0]->words, id) != NO_CODE;
}

static status optional_string(json_t *object, const char *key, span *text) {
    json_t *value = json_object_get(object, key);
    if (value && !json_is_null(value) && !json_is_string(value))
        return refuse("`%s` must be a string", key);
    *text = (span){json_string_value(value), json_string_length(value)};
    return OK;
}

static status take_object(void *context, span line) {
    const reader *self = context;
    SCRATCH(scratch);
    json_t *object;
    span id, type, picture, name;
    passage text = {scratch};
    TRY(object_parse(scratch, line, &object));
    TRY(object_id(scratch, object, "item", &id));
    if (is_listed(self, id))
        return refuse("the item '%.*s' is described twice", SHOW(id));
    TRY(passage_add_json(&text, json_object_get(object, "text"), "text"));
    if (text.length == 0)
        return refuse("the item '%.*s' has no `text`", SHOW(id));
    TRY(optional_string(object, "type", &type));
    TRY(optional_string(object, "picture", &picture));
    TRY(optional_string(object, "name", &name));
    span cells[] = {id, passage_text(&text), type, picture, name};
    return texts_add(self->rows, cells, COUNT_OF(cells));
}

static status close_item(reader *self) {
    if (!self->id)
        return OK;
    span cells[4 + ASPECTS] = {span_of(self->id), passage_text(&self->text), span_of(self->type),
                               span_of(self->slot)};
    for (int at = 0; at < ASPECTS; at++)
        cells[COUNT_OF(cells) - ASPECTS + at] = passage_text(&self->aspects[at]);
    return texts_add(self->rows, cells, COUNT_OF(cells));
}

static status open_item(reader *self, span id, span slot, span type) {
    if (is_listed(self, id))
        return refuse("the lines of the item '%.*s' are not together", SHOW(id));
    arena_clear(self->of_item);
    self->id = text_from(self->of_item, id);
    self->slot = text_from(self->of_item, slot);
    self->type = text_from(self->of_item, type);
    self->text = (passage){self->of_item};
    for (int at = 0; at < ASPECTS; at++)
        self->aspects[at] = (passage){self->of_item};
    return OK;
}

static status take_phrase(void *context, span line) {
    enum { ID, SLOT, TYPE, ASPECT, PHRASE, FIELDS };
    reader *self = context;
    span fields[FIELDS];
    int count = line_fields(line, fields, FIELDS);
    if (count != FIELDS)
        return refuse("expected 5 fields between tabs (item, slot, type, aspect, phrase), not %d",
                      count);
    if (fields[ID].length == 0)
        return refuse("the line has no item");
    const char *aspect =
        fields[ASPECT].length == 1 ? strchr(aspect_letters, *fields[ASPECT].start) : NULL;
    if (!aspect)
        return refuse("the aspect is '%.*s'; expected F, M, C or E", SHOW(fields[ASPECT]));
    if (!self->id || !span_equal(fields[ID], span_of(self->id))) {
        TRY(close_item(self));
        TRY(open_item(self, fields[ID], fields[SLOT], fields[TYPE]));
    }
    if (!span_equal(fields[TYPE], span_of(self->type)))
        return refuse("the item '%.*s' has the type '%.*s' here, and '%.*s' above",
                      SHOW(fields[ID]), SHOW(fields[TYPE]), SHOW(span_of(self->type)));
    TRY(passage_add(&self->text, fields[PHRASE]));
    return passage_add(&self->aspects[aspect - aspect_letters], fields[PHRASE]);
}

static status run(stage *self) {
    const settings *with = stage_settings(self);
    arena *memory = stage_arena(self);
    bool fascode = with->format == FORM_FASCODE;
    reader job = {
        .rows = texts_new(memory, fascode ? NAMES("item", "text", "type", "slot", "shape",
                                                  "material", "colour", "mood")
                                          : NAMES("item", "text", "type", "picture", "name")),
        .of_item = arena_new(memory),
    };
    TRY(lines_read(with->path, form_encoding(with->format, with->encoding),
                   fascode ? take_phrase : take_object, &job));
    TRY_AT(close_item(&job), "%s", with->path);
    if (job.rows->rows == 0)
        return refuse("%s: there are no items", with->path);
    return stage_emit(self, "items", job.rows);
}

const filter ingest_items = {
    .name = "ingest.items",
    .summary = "Read items with a description, and perhaps a type and a picture",
    .details = "A line of JSON Lines has `id` and `text` (a string or a list of phrases), and "
               "perhaps `type`, `picture` and `name`; other keys are passed over. FASCODE's "
               "mdata.txt has a phrase on each line, and also gives the columns slot, shape, "
               "material, colour and mood. Phrases are joined by line breaks. A description may "
               "have 1 MiB. ingest.pictures opens the pictures. See docs/fashion.md.",
    .outputs = PORTS({"items", "items", "item, text, type and the further columns"}),
    .options = options,
    .run = run,
};
