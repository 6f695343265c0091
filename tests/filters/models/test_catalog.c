#include "filters/models/catalog.h"

#include <criterion/criterion.h>
#include <math.h>

static parts *model_of(arena *memory, const char *const *ids) {
    dictionary *items = dictionary_new(memory, "item");
    for (; *ids; ids++)
        dictionary_add(items, span_of(*ids));
    parts *tree = parts_new(memory);
    parts_put_dictionary(tree, "items", items);
    return tree;
}

/* Each item is named after its id, and its price is its row's number. */
static table *items_of(arena *memory, const char *const *ids, int64_t count) {
    table *rows = table_new(memory);
    table_resize(rows, count);
    column *names = table_add(rows, "name", COLUMN_TEXT, NULL);
    column *items = table_add(rows, "item", COLUMN_TEXT, NULL);
    column *prices = table_add(rows, "price", COLUMN_NUMBER, NULL);
    for (int64_t row = 0; row < count; row++) {
        items->codes[row] = dictionary_add(items->words, span_of(ids[row]));
        names->codes[row] =
            dictionary_add(names->words, span_of(text_format(memory, "The %s", ids[row])));
        prices->numbers[row] = (double)row;
    }
    return rows;
}

Test(catalog, follows_the_model_s_items_and_replaces_an_earlier_one) {
    SCRATCH(memory);
    parts *tree = model_of(memory, NAMES("a", "b", "c"));
    table *loaded;
    cr_assert(catalog_load(memory, tree, &loaded) == OK && !loaded);
    cr_assert(catalog_attach(memory, tree, items_of(memory, NAMES("b"), 1), &tree) == OK);
    cr_assert(catalog_attach(memory, tree, items_of(memory, NAMES("z", "c", "a"), 3), &tree) == OK);
    cr_assert(parts_check_finite(tree) == OK);
    cr_assert(catalog_load(memory, tree, &loaded) == OK);
    cr_assert(loaded->rows == 3 && loaded->width == 2);
    const column *names = table_find(loaded, "name");
    const double *prices = table_find(loaded, "price")->numbers;
    cr_assert(span_equal(dictionary_word(names->words, names->codes[2]), span_of("The c")));
    cr_assert(column_missing(names, 1) && names->words->count == 2);
    cr_assert(prices[0] == 2 && isnan(prices[1]) && prices[2] == 1);
}

Test(catalog, refuses_two_rows_for_an_item) {
    SCRATCH(memory);
    parts *tree = model_of(memory, NAMES("a"));
    cr_assert(catalog_attach(memory, tree, items_of(memory, NAMES("a", "a"), 2), &tree) == REFUSED);
    cr_assert(strstr(error_message(), "two rows for the item 'a'"));
}

Test(catalog, refuses_a_code_without_a_word) {
    SCRATCH(memory);
    parts *tree = model_of(memory, NAMES("a"));
    const tensor *codes;
    cr_assert(catalog_attach(memory, tree, items_of(memory, NAMES("a"), 1), &tree) == OK);
    cr_assert(parts_get(tree, "catalog/0/values", ELEMENT_I32, SHAPE(1), &codes) == OK);
    *(int32_t *)codes->data = 1;
    cr_assert(catalog_load(memory, tree, &(table *){0}) == REFUSED);
}
