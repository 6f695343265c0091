/* JPEG and PNG files as small square pictures. */
#pragma once

#include "filters/math/resize.h"
#include "pipes/cut.h"

typedef struct {
    int32_t side;        /* of the result */
    int64_t most_pixels; /* of the file */
} picture_sizes;

/* Loads both libraries. Call it before threads use the rest. */
status pictures_open(void);
/* The format is told from the content. Refuses a broken file, without naming it.
 * pixels: [side, side, 3], upright */
status picture_read(const char *path, picture_sizes sizes, uint8_t *pixels);

/* The rest is between the files of this folder. */

typedef struct {
    picture whole; /* a large one may already have been made smaller */
    span exif;     /* from its TIFF header on; it may be empty */
} decoded;

status jpeg_open(void);
status jpeg_decode(arena *memory, span file, picture_sizes sizes, decoded *found);
status png_open(void);
status png_decode(arena *memory, span file, picture_sizes sizes, decoded *found);

status picture_check_size(picture_sizes sizes, int64_t width, int64_t height);

/* A number of 2 or 4 bytes. */
static inline uint32_t number_at(const char *bytes, int size, bool big_endian) {
    uint32_t number = 0;
    for (int at = 0; at < size; at++)
        number = number << 8 | (uint8_t)bytes[big_endian ? at : size - 1 - at];
    return number;
}
