#include "filters/ingest/pictures/decode.h"

#include "pipes/files.h"

#include <inttypes.h>

enum { LARGEST_FILE = 256 << 20, LONGEST_SIDE = 65535, COLOURS = 3, UPRIGHT = 1 };

status pictures_open(void) {
    TRY(jpeg_open());
    return png_open();
}

status picture_check_size(picture_sizes sizes, int64_t width, int64_t height) {
    if (width > LONGEST_SIDE || height > LONGEST_SIDE)
        return refuse("a side is longer than %d pixels", LONGEST_SIDE);
    if (width * height > sizes.most_pixels)
        return refuse("%" PRId64 " x %" PRId64 " pixels are more than most_pixels", width, height);
    return OK;
}

/* EXIF's tag Orientation, from 1 to 8. */
static int orientation_of(span exif) {
    enum { HEADER = 8, ENTRY = 12, VALUE = 8, TAG = 0x112 };
    if (exif.length < HEADER)
        return UPRIGHT;
    bool big = exif.start[0] == 'M';
    size_t at = number_at(exif.start + 4, 4, big);
    if (at + 2 > exif.length)
        return UPRIGHT;
    uint32_t entries = number_at(exif.start + at, 2, big);
    for (at += 2; entries > 0 && at + ENTRY <= exif.length; entries--, at += ENTRY) {
        uint32_t value = number_at(exif.start + at + VALUE, 2, big);
        if (number_at(exif.start + at, 2, big) == TAG && value >= 1 && value <= 8)
            return (int)value;
    }
    return UPRIGHT;
}

static void turn_upright(const picture *from, int orientation, uint8_t *pixels) {
    int64_t side = from->width;
    bool transposed = orientation >= 5;
    bool mirrored = orientation % 4 >= 2;
    bool flipped = orientation % 4 == 0 || orientation % 4 == 3;
    for (int64_t y = 0; y < side; y++)
        for (int64_t x = 0; x < side; x++, pixels += COLOURS) {
            int64_t row = flipped ? side - 1 - y : y;
            int64_t column = mirrored ? side - 1 - x : x;
            int64_t place = transposed ? column * side + row : row * side + column;
            memcpy(pixels, from->pixels + place * COLOURS, COLOURS);
        }
}

status picture_read(const char *path, picture_sizes sizes, uint8_t *pixels) {
    SCRATCH(scratch);
    span file;
    decoded found = {0};
    TRY(file_read(scratch, path, LARGEST_FILE, &file));
    if (span_starts_with(file, span_of("\xFF\xD8\xFF")))
        TRY(jpeg_decode(scratch, file, sizes, &found));
    else if (span_starts_with(file, span_of("\x89PNG")))
        TRY(png_decode(scratch, file, sizes, &found));
    else
        return refuse("%s", file.length ? "it is neither JPEG nor PNG" : "it is empty");
    picture small = {sizes.side, sizes.side,
                     NEW(scratch, uint8_t, (int64_t)sizes.side * sizes.side * COLOURS)};
    picture_resize(&found.whole, &small);
    turn_upright(&small, orientation_of(found.exif), pixels);
    return OK;
}
