/* The stored form: under requests/ and descriptions/, the distinct `texts` and `codes` i4 [ids]. */

#include "filters/models/text/texts.h"

#include "filters/math/cells.h"
#include "filters/math/codes.h"
#include "filters/models/described.h"

#include <math.h>

static span joined_text(arena *memory, const column *const *columns, int count, int32_t id) {
    const char **pieces = NEW(memory, const char *, count + 1);
    int found = 0;
    for (int at = 0; at < count; at++)
        if (columns[at]->codes[id] != NO_CODE)
            pieces[found++] =
                text_from(memory, dictionary_word(columns[at]->words, columns[at]->codes[id]));
    return span_of(text_join(memory, pieces, "\n"));
}

static status read_texts(const table *rows, const char *key, dictionary *ids,
                         const text_list *names, parts *saved, texts_by_id *found) {
    SCRATCH(scratch);
    SCRATCH(pieces);
    described aligned;
    TRY(described_align(scratch, rows, key, ids, &aligned));
    const column **columns = NEW(scratch, const column *, names->count);
    for (int at = 0; at < names->count; at++) {
        column *given;
        TRY(table_require(aligned.values, names->values[at], &given));
        columns[at] = column_as_text(scratch, given, ids->count);
    }
    dictionary *words = dictionary_new(parts_arena(saved), "");
    int32_t *codes = parts_add(saved, "codes", ELEMENT_I32, SHAPE(ids->count));
    for (int32_t id = 0; id < ids->count; id++, arena_clear(pieces)) {
        span text = joined_text(pieces, columns, names->count, id);
        if (text.length > LONGEST_WORD)
            return refuse("the text of the %s '%.*s' is longer than %s", key,
                          SHOW(dictionary_word(ids, id)), text_bytes(LONGEST_WORD).text);
        codes[id] = text.length ? dictionary_add(words, text) : NO_CODE;
    }
    parts_put_dictionary(saved, "texts", words);
    *found = (texts_by_id){words, codes};
    return words->count ? OK : refuse("no %s has any text", key);
}

status texts_fit(const training *data, const text_list *columns, parts *weights, texts *found) {
    TRY_AT(read_texts(data->given[INPUT_REQUESTS], "user", data->users,
                      &(text_list){1, (const char *[]){"text", NULL}},
                      parts_child(weights, "requests"), &found->requests),
           "input 'users'");
    TRY_AT(read_texts(data->given[INPUT_DESCRIPTIONS], "item", data->items, columns,
                      parts_child(weights, "descriptions"), &found->descriptions),
           "input 'items'");
    return OK;
}

static status get_texts(const parts *saved, int32_t ids, texts_by_id *found) {
    dictionary *words;
    const tensor *codes;
    TRY(parts_get_dictionary(saved, "texts", &words));
    TRY(parts_get(saved, "codes", ELEMENT_I32, SHAPE(ids), &codes));
    *found = (texts_by_id){words, codes->data};
    for (int32_t id = 0; id < ids; id++)
        if (found->codes[id] < NO_CODE || found->codes[id] >= words->count)
            return refuse("the part '%s' names a text that is not there", codes->name);
    return OK;
}

status texts_load(model *self, const parts *weights, texts *found) {
    TRY(get_texts(parts_child(weights, "requests"), self->users->count, &found->requests));
    TRY(get_texts(parts_child(weights, "descriptions"), self->items->count, &found->descriptions));
    table *profile = table_new(self->memory);
    table_add(profile, "text", COLUMN_TEXT, NULL);
    self->profile = profile;
    return OK;
}

span texts_request(const texts *self, const queries *asked, int32_t query) {
    const column *given = queries_attribute(asked, query, "text", COLUMN_TEXT);
    return given ? text_of(&(texts_by_id){given->words, given->codes}, query)
                 : text_of(&self->requests, queries_identity(asked, query));
}

status texts_grades(const texts *self, const training *data, sparse *grades) {
    const sparse *rated = &data->taken.seen;
    cell_list kept = {.memory = data->memory};
    double lowest = INFINITY;
    double highest = -INFINITY;
    for (int32_t user = 0; user < rated->rows; user++) {
        FOR_ENTRIES (at, rated, user) {
            if (self->requests.codes[user] == NO_CODE ||
                self->descriptions.codes[rated->indices[at]] == NO_CODE)
                continue;
            cell_list_add(&kept, user, rated->indices[at], rated->values[at]);
            lowest = fmin(lowest, rated->values[at]);
            highest = fmax(highest, rated->values[at]);
        }
    }
    if (kept.count == 0)
        return refuse("no row has both a request with text in `users` and an item with text in "
                      "`items`; are the ids written alike?");
    report_rows("skipped", sparse_entries(rated) - kept.count, "whose request or item has no text");
    if (lowest == highest)
        return refuse("every rating is %g, so nothing shows what does not suit a request; add such "
                      "rows with clean.negatives",
                      lowest);
    *grades = cell_list_finish(&kept, rated->rows, rated->columns);
    for (int64_t at = 0; at < sparse_entries(grades); at++)
        grades->values[at] = (float)((grades->values[at] - lowest) / (highest - lowest));
    return OK;
}
