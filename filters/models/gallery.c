#include "filters/models/gallery.h"

#include "filters/math/codes.h"

#include <math.h>
#include <sodium.h>

/* Base64 makes four letters of a pixel. */
enum { COLOURS = 3, LETTERS = 4, VARIANT = sodium_base64_VARIANT_ORIGINAL };

span gallery_text(arena *memory, const uint8_t *pixels, int32_t side) {
    size_t count = (size_t)side * side;
    char *text = NEW(memory, char, LETTERS *count + 1);
    sodium_bin2base64(text, LETTERS * count + 1, pixels, COLOURS * count, VARIANT);
    return (span){text, LETTERS * count};
}

static bool read_text(span text, int32_t side, uint8_t *pixels) {
    size_t count = (size_t)side * side;
    size_t bytes;
    return sodium_base642bin(pixels, COLOURS * count, text.start, text.length, NULL, &bytes, NULL,
                             VARIANT) == 0 &&
           bytes == COLOURS * count;
}

static status refuse_column(void) {
    return refuse("the items have no pictures of one size in a column '" PICTURE_COLUMN
                  "'; pass them through ingest.pictures");
}

/* texts: [self->count] */
static status read_texts(arena *memory, const span *texts, gallery *self) {
    self->side = (int32_t)sqrt((double)texts[0].length / LETTERS);
    int64_t size = (int64_t)self->side * self->side * COLOURS;
    for (int32_t at = 0; at < self->count; at++)
        if (self->side < SMALLEST_PICTURE || texts[at].length != (size_t)size / COLOURS * LETTERS)
            return refuse_column();
    uint8_t *pixels = NEW(memory, uint8_t, self->count * size);
    bool sound = true;
#pragma omp parallel for reduction(&& : sound)
    for (int32_t at = 0; at < self->count; at++)
        sound = sound && read_text(texts[at], self->side, pixels + at * size);
    self->pixels = pixels;
    return sound ? OK : refuse_column();
}

status gallery_of(arena *memory, const table *rows, dictionary *items, gallery *found) {
    SCRATCH(scratch);
    column *ids;
    const column *pictures = table_find(rows, PICTURE_COLUMN);
    TRY(table_require(rows, "item", &ids));
    if (!pictures || pictures->type != COLUMN_TEXT)
        return refuse_column();
    const int32_t *codes = codes_copy_to(scratch, ids->codes, rows->rows, ids->words, items);
    int32_t *places = NEW(memory, int32_t, items->count);
    span *texts = NEW(scratch, span, items->count);
    *found = (gallery){.items = items->count, .places = places, .pixels = NEW(memory, uint8_t, 0)};
    for (int32_t item = 0; item < items->count; item++)
        places[item] = NO_CODE;
    for (int64_t row = 0; row < rows->rows; row++) {
        if (codes[row] == NO_CODE || pictures->codes[row] == NO_CODE ||
            places[codes[row]] != NO_CODE)
            continue;
        texts[found->count] = dictionary_word(pictures->words, pictures->codes[row]);
        places[codes[row]] = found->count++;
    }
    return found->count ? read_texts(memory, texts, found) : OK;
}

void gallery_put(const gallery *self, parts *tree) {
    parts_put(tree, "places", ELEMENT_I32, SHAPE(self->items), self->places);
    parts_put(tree, "pixels", ELEMENT_U8, SHAPE(self->count, self->side, self->side, COLOURS),
              self->pixels);
}

status gallery_get(const parts *tree, int32_t items, gallery *found) {
    const tensor *places;
    const tensor *pixels;
    TRY(parts_get(tree, "places", ELEMENT_I32, SHAPE(items), &places));
    TRY(parts_get(tree, "pixels", ELEMENT_U8, SHAPE(ANY_LENGTH, ANY_LENGTH, ANY_LENGTH, COLOURS),
                  &pixels));
    int64_t count = pixels->shape.lengths[0];
    int64_t side = pixels->shape.lengths[1];
    if (count > items || side != pixels->shape.lengths[2] ||
        (count ? side < SMALLEST_PICTURE || side > LARGEST_PICTURE : side != 0))
        return refuse("the part '%s' does not hold the items' pictures", pixels->name);
    *found = (gallery){(int32_t)side, (int32_t)count, items, places->data, pixels->data};
    for (int32_t item = 0; item < items; item++)
        if (found->places[item] < NO_CODE || found->places[item] >= count)
            return refuse("the part '%s' names a picture that is not there", places->name);
    return OK;
}
