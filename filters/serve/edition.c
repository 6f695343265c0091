#include "filters/serve/edition.h"

#include "filters/models/catalog.h"
#include "filters/serve/search.h"

/* With the ids as a column, a condition can test them too. */
static status load_items(arena *memory, const parts *tree, dictionary *ids, table **items) {
    TRY(catalog_load(memory, tree, items));
    if (!*items) {
        *items = table_new(memory);
        table_resize(*items, ids->count);
    }
    int32_t *codes = table_add(*items, "item", COLUMN_TEXT, ids)->codes;
    for (int32_t item = 0; item < ids->count; item++)
        codes[item] = item;
    return OK;
}

status edition_open(arena *memory, const parts *tree, const char *version, edition *opened) {
    model *loaded;
    table *items;
    TRY(model_load(memory, tree, &loaded));
    TRY(model_health(loaded));
    TRY(load_items(memory, tree, loaded->items, &items));
    dictionary_index(loaded->users);
    dictionary_index(loaded->items);
    const column *names = table_find(items, "name");
    *opened = (edition){
        .version = text_from(memory, span_of(version)),
        .model = loaded,
        .items = items,
        .names = names && names->type == COLUMN_TEXT ? names : NULL,
        .places = atlas_new(memory, items),
    };
    opened->search = search_new(memory, loaded, opened->names);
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
