/* The items' pictures, as a model keeps them: small, square, and in need of no file.
 *
 * On a pipe a picture is a text, in the column that ingest.pictures adds: its pixels in Base64. */
#pragma once

#include "pipes/parts.h"
#include "pipes/table.h"

#define PICTURE_COLUMN "picture"

enum { SMALLEST_PICTURE = 8, LARGEST_PICTURE = 512 }; /* sides; the latter fills LONGEST_WORD */

typedef struct {
    int32_t side;  /* 0 if there is no picture */
    int32_t count; /* of pictures */
    int32_t items;
    const int32_t *places; /* [items]: each one's picture, or NO_CODE */
    const uint8_t *pixels; /* [count, side, side, 3] in RGB */
} gallery;

/* [side, side, 3], or NULL if the item has none. */
static inline const uint8_t *gallery_picture(const gallery *self, int32_t item) {
    int64_t place = self->places[item];
    return place == NO_CODE ? NULL : self->pixels + place * self->side * self->side * 3;
}

/* The pictures of `items`, from rows that have the column `item`. Refuses rows without the column
 * of pictures, or with anything else in it. */
status gallery_of(arena *memory, const table *rows, dictionary *items, gallery *found);
/* Names its data, without copying. */
void gallery_put(const gallery *self, parts *tree);
status gallery_get(const parts *tree, int32_t items, gallery *found);

/* A picture as the column holds it. pixels: [side, side, 3] */
span gallery_text(arena *memory, const uint8_t *pixels, int32_t side);
