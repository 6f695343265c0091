#include "filters/models/gallery.h"

#include <criterion/criterion.h>

enum { SIDE = SMALLEST_PICTURE, SIZE = SIDE * SIDE * 3 };

static void add_row(table *rows, const char *item, span picture) {
    table_resize(rows, rows->rows + 1);
    span cells[] = {span_of(item), picture};
    for (int at = 0; at < 2; at++)
        dictionary_add_all(rows->columns[at]->words, &cells[at], 1,
                           rows->columns[at]->codes + rows->rows - 1);
}

Test(gallery, pictures_follow_their_items_through_a_saved_model) {
    SCRATCH(memory);
    uint8_t pixels[2][SIZE];
    for (int at = 0; at < 2 * SIZE; at++)
        pixels[at / SIZE][at % SIZE] = (uint8_t)(7 * at);
    dictionary *items = dictionary_new(memory, "item");
    for (const char *const *id = NAMES("a", "b", "c"); *id; id++)
        dictionary_add(items, span_of(*id));
    table *rows = table_new(memory);
    table_add(rows, "item", COLUMN_TEXT, NULL);
    table_add(rows, PICTURE_COLUMN, COLUMN_TEXT, NULL);
    add_row(rows, "c", gallery_text(memory, pixels[0], SIDE));
    add_row(rows, "unknown", gallery_text(memory, pixels[0], SIDE));
    add_row(rows, "a", gallery_text(memory, pixels[1], SIDE));
    add_row(rows, "b", (span){0});

    gallery found;
    parts *tree = parts_new(memory);
    cr_assert_eq(gallery_of(memory, rows, items, &found), OK);
    gallery_put(&found, tree);
    cr_assert_eq(gallery_get(tree, 3, &found), OK);
    cr_assert(found.count == 2 && found.side == SIDE);
    cr_assert_arr_eq(gallery_picture(&found, 0), pixels[1], SIZE);
    cr_assert_null(gallery_picture(&found, 1));
    cr_assert_arr_eq(gallery_picture(&found, 2), pixels[0], SIZE);

    *(int32_t *)found.places = 2;
    cr_assert_eq(gallery_get(tree, 3, &found), REFUSED);
    add_row(rows, "b", span_of("photos/b.jpg"));
    cr_assert_eq(gallery_of(memory, rows, items, &found), REFUSED);
    cr_assert_not_null(strstr(error_message(), "ingest.pictures"));
}
