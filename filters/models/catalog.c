/* The stored form, in a model's tree:
 *
 *   catalog/names            dictionary: the columns
 *   catalog/types            u1 [columns]: positions in column_type_names
 *   catalog/N/values         column N: i4 [items] codes for text, and otherwise i8 [items]
 *   catalog/N/words          dictionary, for text
 *
 * A number is kept as its bits, since a missing one is NaN, which no tensor of floats may hold. */

#include "filters/models/catalog.h"

#include "filters/models/coordinates.h"
#include "filters/models/described.h"
#include "pipes/report.h"

#define BRANCH "catalog"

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

status catalog_attach(arena *memory, const parts *tree, table *items, parts **joined) {
    dictionary *ids;
    described aligned;
    TRY(parts_get_dictionary(tree, "items", &ids));
    TRY_AT(described_align(memory, items, "item", ids, &aligned), "input 'items'");
    if (aligned.lacking > 0 && items->width > 1)
        report_note("%s of %s items have no name or attributes", text_count(aligned.lacking).text,
                    text_count(ids->count).text);
    coordinates found = coordinates_settle(memory, aligned.values);
    coordinates_report(&found, "items");
    *joined = parts_new(memory);
    int count;
    const tensor *const *all = parts_list(tree, &count);
    for (int i = 0; i < count; i++)
        if (strncmp(all[i]->name, BRANCH "/", strlen(BRANCH "/")) != 0)
            parts_put(*joined, all[i]->name, all[i]->type, all[i]->shape, all[i]->data);
    if (aligned.values->width)
        store(memory, parts_child(*joined, BRANCH), aligned.values);
    return OK;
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

status catalog_load(arena *memory, const parts *tree, table **items) {
    *items = NULL;
    if (!parts_has(tree, BRANCH))
        return OK;
    const parts *catalog = parts_child(tree, BRANCH);
    dictionary *names;
    const tensor *ids;
    const tensor *types;
    TRY(parts_get(tree, "items/ends", ELEMENT_I64, SHAPE(ANY_LENGTH), &ids));
    TRY(parts_get_dictionary(catalog, "names", &names));
    TRY(parts_get(catalog, "types", ELEMENT_U8, SHAPE(names->count), &types));
    *items = table_new(memory);
    table_resize(*items, tensor_count(ids));
    for (int at = 0; at < names->count; at++) {
        const char *name = text_from(memory, dictionary_word(names, at));
        TRY_AT(load_column(*items, branch_of(memory, catalog, at), name,
                           ((const uint8_t *)types->data)[at]),
               "the items' column '%.*s'", SHOW(span_of(name)));
    }
    return OK;
}
