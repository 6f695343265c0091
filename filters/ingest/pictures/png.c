#include "filters/ingest/pictures/decode.h"
#include "pipes/library.h"

#include <spng.h>

#define CALLS(X)                                                                                   \
    X(spng_ctx_new)                                                                                \
    X(spng_ctx_free)                                                                               \
    X(spng_set_png_buffer)                                                                         \
    X(spng_set_chunk_limits) X(spng_get_ihdr) X(spng_get_exif) X(spng_decode_image) X(spng_strerror)
#define CALL(name) LIBRARY_CALL(png_calls, name),

enum { LARGEST_CHUNKS = 64 << 20 }; /* beside the pixels: text and colour profiles, unpacked */

typedef struct {
    CALLS(LIBRARY_POINTER)
} png_calls;

static png_calls spng;

status png_open(void) {
    static const library_call calls[] = {CALLS(CALL){0}};
    return library_open(NAMES("libspng.so.0", "libspng.so"), calls,
                        "pictures need libspng: on Debian or Ubuntu, install libspng-dev", &spng,
                        NULL);
}

static void destroy(void *decoder) {
    spng.spng_ctx_free(decoder);
}

static status checked(int code) {
    return code ? refuse("%s", code == SPNG_IO_EOF ? "it is cut off" : spng.spng_strerror(code))
                : OK;
}

/* In place, from RGBA. What lies under a clear pixel is arbitrary, and shops' photos are on white.
 */
static void lay_on_white(const picture *self) {
    for (int64_t at = 0; at < (int64_t)self->height * self->width; at++) {
        int opacity = self->pixels[4 * at + 3];
        for (int colour = 0; colour < 3; colour++) {
            int dark = UINT8_MAX - self->pixels[4 * at + colour];
            self->pixels[3 * at + colour] =
                (uint8_t)(UINT8_MAX - (dark * opacity + UINT8_MAX / 2) / UINT8_MAX);
        }
    }
}

status png_decode(arena *memory, span file, picture_sizes sizes, decoded *found) {
    spng_ctx *decoder = spng.spng_ctx_new(0);
    if (!decoder)
        return fail("out of memory");
    arena_defer(memory, destroy, decoder);
    struct spng_ihdr header;
    TRY(checked(spng.spng_set_chunk_limits(decoder, LARGEST_CHUNKS, LARGEST_CHUNKS)));
    TRY(checked(spng.spng_set_png_buffer(decoder, file.start, file.length)));
    TRY(checked(spng.spng_get_ihdr(decoder, &header)));
    TRY(picture_check_size(sizes, header.width, header.height));

    size_t bytes = (size_t)header.height * header.width * 4;
    picture whole = {(int32_t)header.height, (int32_t)header.width, NEW(memory, uint8_t, bytes)};
    TRY(checked(
        spng.spng_decode_image(decoder, whole.pixels, bytes, SPNG_FMT_RGBA8, SPNG_DECODE_TRNS)));
    lay_on_white(&whole);
    found->whole = whole;
    struct spng_exif exif;
    if (spng.spng_get_exif(decoder, &exif) == 0)
        found->exif = (span){exif.data, exif.length};
    return OK;
}
