#include "filters/serve/page/basemap.h"

#include "pipes/cut.h"
#include "pipes/files.h"

#include <unistd.h>

#define DIGITS "0123456789"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-." DIGITS
#define EXAMPLE "https://tiles.example.com/{z}/{x}/{y}.png"
#define SYSTEM_LEAFLET "/usr/share/javascript/leaflet"

enum { LARGEST_LEAFLET_FILE = 1 << 20 };

/* What follows the scheme, host and port; NULL unless they are plain. */
static const char *path_of(const char *address) {
    if (address[0] == '/')
        return address[1] == '/' ? NULL : address;
    const char *host = text_starts_with(address, "https://")  ? address + 8
                       : text_starts_with(address, "http://") ? address + 7
                                                              : NULL;
    const char *after = host ? host + strspn(host, NAME_LETTERS) : NULL;
    if (after == host)
        return NULL;
    if (*after == ':' && strspn(after + 1, DIGITS) > 0)
        after += 1 + strspn(after + 1, DIGITS);
    return *after == '/' ? after : NULL;
}

static status check_placeholders(const char *path) {
    for (const char *at = path; (at = strchr(at, '{')); at++)
        if (!text_starts_with(at, "{-y}") && !(at[1] && strchr("zxyr", at[1]) && at[2] == '}'))
            return refuse("only {z}, {x}, {y}, {-y} and {r} may stand in braces");
    if (!strstr(path, "{z}") || !strstr(path, "{x}") || !strstr(path, "y}"))
        return refuse("the address needs {z}, {x} and {y}, as in " EXAMPLE);
    return OK;
}

/* The source is the address up to its last fixed folder. It goes into a header, in which a space, a
 * comma or a semicolon would start something else. */
static status read_source(arena *memory, const char *address, const char **source) {
    const char *path = path_of(address);
    if (!path)
        return refuse("expected an address on one host, such as " EXAMPLE
                      ", or a path on this site, such as /tiles/{z}/{x}/{y}.png");
    TRY(check_placeholders(path));
    const char *end = (const char *)memrchr(path, '/', strcspn(path, "{?#")) + 1;
    if (path + strspn(path, NAME_LETTERS "/_~%@:=+") < end)
        return refuse("percent-encode the spaces and punctuation in the address");
    *source = path == address ? "'self'" : text_from(memory, (span){address, end - address});
    return OK;
}

status basemap_check(arena *memory, const serve_settings *with, const char **tile_source) {
    *tile_source = NULL;
    if (!with->tiles || !*with->tiles)
        return OK;
    TRY_AT(read_source(memory, with->tiles, tile_source), "tiles");
    if (!with->tiles_credit || !*with->tiles_credit)
        return refuse("tiles need `tiles_credit`: the attribution that their provider asks for");
    return OK;
}

status basemap_open(arena *memory, const serve_settings *with, const basemap **opened) {
    basemap *self = NEW(memory, basemap, 1);
    *opened = self;
    TRY(basemap_check(memory, with, &self->tile_source));
    const char *folder = with->leaflet ? with->leaflet : SYSTEM_LEAFLET;
    /* The module's name in Debian, and in Leaflet's own releases. */
    for (const char *const *name = NAMES("leaflet.esm.min.js", "leaflet-src.esm.js"); *name;
         name++) {
        const char *path = text_format(memory, "%s/%s", folder, *name);
        if (access(path, F_OK) != 0)
            continue;
        TRY(file_read(memory, path, LARGEST_LEAFLET_FILE, &self->script));
        return file_read(memory, text_format(memory, "%s/leaflet.css", folder),
                         LARGEST_LEAFLET_FILE, &self->style);
    }
    return with->leaflet ? refuse("leaflet: %s holds neither leaflet.esm.min.js nor "
                                  "leaflet-src.esm.js",
                                  folder)
                         : OK;
}
