/* The stored form, in a model's tree:
 *
 *   catalog/names            dictionary: the columns
 *   catalog/types            u1 [columns]: positions in column_type_names
 *   catalog/N/values         column N: i4 [items] codes for text, and otherwise i8 [items]
 *   catalog/N/words          dictionary, for text
 *
 * source_catalog/ is the same for the items of a source.
 * A number is kept as its bits, since a missing one is NaN, which no tensor of floats may hold. */

#include "filters/models/catalog.h"

#include "filters/models/coordinates.h"
#include "filters/models/described.h"
#include "filters/models/model.h"
#include "pipes/cut.h"
#include "pipes/report.h"

#define BRANCH "catalog"
#define SOURCE_BRANCH "source_catalog"

static element_type element_of(column_type type) {
    return type == COLUMN_TEXT ? ELEMENT_I32 : ELEMENT_I64;
}

static parts *branch_of(arena *memory, const parts *catalog, int position) {
    return parts_child(catalog, text_format(memory, "%d", position));
}

static void store(arena *memory, parts *catalog, table *items) {
    dictionary *names = dictionary_new(memory, "");
    uint8_t *types = parts_add(catalog, "types", ELEMENT_U8, SHAPE(items->width));
    for (int at = 0; at < items->width; at++) {
        const column *each = items->columns[at];
        parts *branch = branch_of(memory, catalog, at);
        dictionary_append(names, span_of(each->name));
        types[at] = (uint8_t)each->type;
        parts_put(branch, "values", element_of(each->type), SHAPE(items->rows), each->data);
        if (each->type != COLUMN_TEXT)
            continue;
        dictionary *used = dictionary_new(memory, each->words->space);
        for (int64_t row = 0; row < items->rows; row++)
            if (each->codes[row] != NO_CODE)
                each->codes[row] =
                    dictionary_add(used, dictionary_word(each->words, each->codes[row]));
        parts_put_dictionary(branch, "words", used);
    }
    parts_put_dictionary(catalog, "names", names);
}

static status attach(arena *memory, const parts *tree, const char *branch, dictionary *ids,
                     table *items, parts **joined) {
    described aligned;
    TRY(described_align(memory, items, "item", ids, &aligned));
    if (aligned.lacking > 0 && items->width > 1)
        report_note("%s of %s items have no name or attributes", text_count(aligned.lacking).text,
                    text_count(ids->count).text);
    coordinates found = coordinates_settle(memory, aligned.values);
    coordinates_report(&found, "items");
    *joined = parts_new(memory);
    const char *prefix = text_format(memory, "%s/", branch);
    int count;
    const tensor *const *all = parts_list(tree, &count);
    for (int i = 0; i < count; i++)
        if (!text_starts_with(all[i]->name, prefix))
            parts_put(*joined, all[i]->name, all[i]->type, all[i]->shape, all[i]->data);
    if (aligned.values->width)
        store(memory, parts_child(*joined, branch), aligned.values);
    return OK;
}

status catalog_attach(arena *memory, const parts *tree, table *items, parts **joined) {
    dictionary *ids;
    TRY(parts_get_dictionary(tree, "items", &ids));
    TRY_AT(attach(memory, tree, BRANCH, ids, items, joined), "input 'items'");
    return OK;
}

status catalog_attach_source(arena *memory, const parts *tree, table *items, parts **joined) {
    model *whole;
    TRY(model_load(memory, tree, &whole));
    if (!whole->source)
        return refuse("this %s model was trained without a source", whole->kind->name);
    return attach(memory, tree, SOURCE_BRANCH, whole->source->items, items, joined);
}

static status load_column(table *items, const parts *branch, const char *name, uint8_t type) {
    if (type > COLUMN_TIME)
        return refuse("its type is unknown to this version");
    const tensor *values;
    TRY(parts_get(branch, "values", element_of(type), SHAPE(items->rows), &values));
    column stored = {.type = type, .data = values->data};
    if (type == COLUMN_TEXT)
        TRY(parts_get_dictionary(branch, "words", &stored.words));
    for (int64_t row = 0; type == COLUMN_TEXT && row < items->rows; row++)
        if (stored.codes[row] < NO_CODE || stored.codes[row] >= stored.words->count)
            return refuse("it is damaged");
    table_share(items, name, &stored);
    return OK;
}

static status load(arena *memory, const parts *tree, const char *branch, int64_t count,
                   table **items) {
    *items = NULL;
    if (!parts_has(tree, branch))
        return OK;
    const parts *catalog = parts_child(tree, branch);
    dictionary *names;
    const tensor *types;
    TRY(parts_get_dictionary(catalog, "names", &names));
    TRY(parts_get(catalog, "types", ELEMENT_U8, SHAPE(names->count), &types));
    *items = table_new(memory);
    table_resize(*items, count);
    for (int at = 0; at < names->count; at++) {
        const char *name = text_from(memory, dictionary_word(names, at));
        TRY_AT(load_column(*items, branch_of(memory, catalog, at), name,
                           ((const uint8_t *)types->data)[at]),
               "the items' column '%.*s'", SHOW(span_of(name)));
    }
    return OK;
}

status catalog_load(arena *memory, const parts *tree, table **items) {
    const tensor *ids;
    TRY(parts_get(tree, "items/ends", ELEMENT_I64, SHAPE(ANY_LENGTH), &ids));
    return load(memory, tree, BRANCH, tensor_count(ids), items);
}

status catalog_load_source(arena *memory, const parts *tree, int32_t count, table **items) {
    return load(memory, tree, SOURCE_BRANCH, count, items);
}
