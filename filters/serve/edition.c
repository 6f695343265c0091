#include "filters/serve/edition.h"

#include "filters/models/catalog.h"
#include "filters/serve/search.h"

/* items: as catalog_load gives them */
static edition edition_of(arena *memory, const model *loaded, table *items, const char *version) {
    if (!items) {
        items = table_new(memory);
        table_resize(items, loaded->items->count);
    }
    /* With the ids as a column, a condition can test them too. */
    int32_t *codes = table_add(items, "item", COLUMN_TEXT, loaded->items)->codes;
    for (int32_t item = 0; item < loaded->items->count; item++)
        codes[item] = item;
    dictionary_index(loaded->users);
    dictionary_index(loaded->items);
    const column *names = table_find(items, "name");
    edition self = {
        .version = text_from(memory, span_of(version)),
        .model = loaded,
        .items = items,
        .names = names && names->type == COLUMN_TEXT ? names : NULL,
        .places = atlas_new(memory, items),
    };
    const column *texts = table_find(items, "text");
    self.search =
        search_new(memory, loaded, self.names, texts && texts->type == COLUMN_TEXT ? texts : NULL);
    return self;
}

status edition_open(arena *memory, const parts *tree, const char *version, edition *opened) {
    model *loaded;
    table *items;
    TRY(model_load(memory, tree, &loaded));
    TRY(model_health(loaded));
    TRY(catalog_load(memory, tree, &items));
    *opened = edition_of(memory, loaded, items, version);
    opened->prior = prior_fit(memory, loaded);
    if (!loaded->source)
        return OK;
    TRY(catalog_load_source(memory, tree, loaded->source->items->count, &items));
    edition source = edition_of(memory, model_of_source(loaded), items, version);
    opened->source = arena_copy(memory, &source, sizeof source);
    return OK;
}

void edition_write_item(const edition *self, reply *out, int32_t item) {
    reply_text(out, "item", dictionary_word(self->model->items, item));
    if (self->names && self->names->codes[item] != NO_CODE)
        reply_cell(out, "name", self->names, item);
    if (atlas_locates(self->places, item)) {
        reply_number(out, "latitude", self->places->degrees.latitudes[item], false);
        reply_number(out, "longitude", self->places->degrees.longitudes[item], false);
    }
}

void edition_write_attributes(const edition *self, reply *out, int32_t item) {
    reply_open(out, "attributes", '{');
    for (int at = 0; at < self->items->width - 1; at++) {
        const column *each = self->items->columns[at];
        if (each == self->names)
            continue;
        reply_key(out, span_of(each->name));
        reply_cell(out, NULL, each, item);
    }
    reply_close(out, '}');
}

void edition_begin_reply(const edition *self, reply *out) {
    reply_open(out, NULL, '{');
    reply_text(out, "version", span_of(self->version));
}

status edition_model(const edition *self, arena *memory, span signal, model *chosen) {
    *chosen = *self->model;
    chosen->memory = memory;
    return model_choose_signal(chosen, signal.start);
}
