#include "filters/ingest/pictures/decode.h"
#include "pipes/library.h"

#include <turbojpeg.h>

#define CALLS(X)                                                                                   \
    X(tjInitDecompress) X(tjDecompressHeader3) X(tjDecompress2) X(tjGetErrorStr2) X(tjDestroy)
#define CALL(name) LIBRARY_CALL(jpeg_calls, name),

typedef struct {
    CALLS(LIBRARY_POINTER)
} jpeg_calls;

static jpeg_calls turbo;

status jpeg_open(void) {
    static const library_call calls[] = {CALLS(CALL){0}};
    return library_open(
        NAMES("libturbojpeg.so.0", "libturbojpeg.so"), calls,
        "pictures need libturbojpeg: on Debian or Ubuntu, install libturbojpeg0-dev", &turbo, NULL);
}

static void destroy(void *decoder) {
    turbo.tjDestroy(decoder);
}

/* Walks the segments before the first scan. Gives the EXIF data, and the rest of the file. */
static span find_exif(span file, span *rest) {
    enum { MARK = 0xFF, APP1 = 0xE1, SCAN = 0xDA };
    const span label = {"Exif\0", 6};
    span exif = {0};
    size_t at = 2;
    while (at + 4 <= file.length) {
        uint8_t kind = (uint8_t)file.start[at + 1];
        size_t length = number_at(file.start + at + 2, 2, true);
        if ((uint8_t)file.start[at] != MARK || kind == MARK || kind == 0) {
            at++;
            continue;
        }
        if (kind == SCAN || length < 2 || at + 2 + length > file.length)
            break;
        span content = {file.start + at + 4, length - 2};
        if (kind == APP1 && !exif.start && span_starts_with(content, label))
            exif = (span){content.start + label.length, content.length - label.length};
        at += 2 + length;
    }
    *rest = (span){file.start + at, file.length - at};
    return exif;
}

/* Warnings that cameras and editors cause, and that leave the picture whole. */
static bool is_harmless(const char *message) {
    for (const char *const *each = NAMES("extraneous bytes before marker", "unknown JFIF revision",
                                         "Unknown Adobe color", "Invalid SOS parameters");
         *each; each++)
        if (strstr(message, *each))
            return true;
    return false;
}

/* The decoder can leave out detail that resizing would lose anyway. */
static picture reduced(int width, int height, int32_t side) {
    enum { MOST_REDUCTION = 8, SPARE_DETAIL = 8 };
    int by = 1;
    while (by < MOST_REDUCTION && (width < height ? width : height) >= 2 * by * SPARE_DETAIL * side)
        by *= 2;
    picture smaller = {(height + by - 1) / by, (width + by - 1) / by};
    smaller.spare_height = smaller.height - (double)height / by;
    smaller.spare_width = smaller.width - (double)width / by;
    return smaller;
}

/* In place. As Photoshop writes them, the four inks are inverted. */
static void inks_to_colours(const picture *self) {
    for (int64_t at = 0; at < (int64_t)self->height * self->width; at++) {
        int light = self->pixels[4 * at + 3];
        for (int colour = 0; colour < 3; colour++)
            self->pixels[3 * at + colour] =
                (uint8_t)((self->pixels[4 * at + colour] * light + UINT8_MAX / 2) / UINT8_MAX);
    }
}

status jpeg_decode(arena *memory, span file, picture_sizes sizes, decoded *found) {
    span scans;
    found->exif = find_exif(file, &scans);
    if (!memmem(scans.start, scans.length, "\xFF\xD9", 2))
        return refuse("it is cut off");
    tjhandle decoder = turbo.tjInitDecompress();
    if (!decoder)
        return fail("%s", turbo.tjGetErrorStr2(NULL));
    arena_defer(memory, destroy, decoder);
    const uint8_t *bytes = (const uint8_t *)file.start;
    int width = 0;
    int height = 0;
    int sampling;
    int space = 0;
    /* This also fails for a rare sampling that it has no name for, and yet decodes. */
    turbo.tjDecompressHeader3(decoder, bytes, file.length, &width, &height, &sampling, &space);
    if (width < 1 || height < 1)
        return refuse("%s", turbo.tjGetErrorStr2(decoder));
    TRY(picture_check_size(sizes, width, height));

    bool inked = space == TJCS_CMYK || space == TJCS_YCCK;
    picture whole = reduced(width, height, sizes.side);
    whole.pixels = NEW(memory, uint8_t, (int64_t)whole.height * whole.width * (inked ? 4 : 3));
    if (turbo.tjDecompress2(decoder, bytes, file.length, whole.pixels, whole.width, 0, whole.height,
                            inked ? TJPF_CMYK : TJPF_RGB, TJFLAG_LIMITSCANS) != 0) {
        const char *message = turbo.tjGetErrorStr2(decoder);
        if (!is_harmless(message))
            return refuse("%s", message);
    }
    if (inked)
        inks_to_colours(&whole);
    found->whole = whole;
    return OK;
}
