/* The web page, served from the binary. */
#include "filters/serve/page/basemap.h"
#include "filters/serve/routes.h"
#include "pipes/embed.h"

EMBED(page_html, "filters/serve/page/page.html");
EMBED(palette_css, "filters/serve/page/palette.css");
EMBED(page_css, "filters/serve/page/page.css");
EMBED(map_css, "filters/serve/page/map.css");
EMBED(page_js, "filters/serve/page/page.js");
EMBED(api_js, "filters/serve/page/api.js");
EMBED(dom_js, "filters/serve/page/dom.js");
EMBED(desk_js, "filters/serve/page/desk.js");
EMBED(source_js, "filters/serve/page/source.js");
EMBED(asking_js, "filters/serve/page/asking.js");
EMBED(trip_js, "filters/serve/page/trip.js");
EMBED(map_js, "filters/serve/page/map.js");
EMBED(crowd_js, "filters/serve/page/crowd.js");
EMBED(ground_js, "filters/serve/page/ground.js");

static const struct {
    const char *path;
    const char *text;
} own_files[] = {
    {"/page.css", page_css},       {"/map.css", map_css},   {"/page.js", page_js},
    {"/api.js", api_js},           {"/dom.js", dom_js},     {"/desk.js", desk_js},
    {"/source.js", source_js},     {"/trip.js", trip_js},   {"/map.js", map_js},
    {"/ground.js", ground_js},     {"/crowd.js", crowd_js}, {"/asking.js", asking_js},
    {"/palette.css", palette_css},
};

/* With trusted types, the browser refuses to turn any text into markup. That binds Leaflet too. */
#define POLICY                                                                                     \
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "                \
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "                                \
    "require-trusted-types-for 'script'; img-src data:"

static status send_html(request *asked, reply *out) {
    const char *tiles = asked->service->basemap->tile_source;
    reply_header(out, "Content-Security-Policy",
                 tiles ? text_format(asked->memory, POLICY " %s", tiles) : POLICY);
    reply_header(out, "X-Frame-Options", "DENY");
    reply_header(out, "Cross-Origin-Opener-Policy", "same-origin");
    out->type = "text/html; charset=utf-8";
    reply_append(out, span_of(page_html));
    return OK;
}

static bool is_style(const request *asked) {
    return same(strrchr(asked->route->path, '.'), ".css");
}

static status send_text(const request *asked, span text, reply *out) {
    out->type = is_style(asked) ? "text/css; charset=utf-8" : "text/javascript; charset=utf-8";
    reply_append(out, text);
    return OK;
}

static status send_own(request *asked, reply *out) {
    for (int at = 0; at < COUNT_OF(own_files); at++)
        if (same(own_files[at].path, asked->route->path))
            return send_text(asked, span_of(own_files[at].text), out);
    return fail("%s is not in the binary", asked->route->path);
}

static status send_leaflet(request *asked, reply *out) {
    const basemap *base = asked->service->basemap;
    if (base->script.length == 0)
        return reply_refuse(out, 404, "Leaflet is not installed");
    return send_text(asked, is_style(asked) ? base->style : base->script, out);
}

static status send_basemap(request *asked, reply *out) {
    const service *host = asked->service;
    reply_open(out, NULL, '{');
    reply_flag(out, "leaflet", host->basemap->script.length > 0);
    if (host->basemap->tile_source) {
        reply_text(out, "tiles", span_of(host->with.tiles));
        reply_text(out, "credit", span_of(host->with.tiles_credit));
    }
    reply_close(out, '}');
    return OK;
}

const route *page_routes(arena *memory) {
    static const route fixed[] = {
        {"GET", "/", NEEDS_NOTHING, send_html},
        {"GET", "/basemap.json", NEEDS_NOTHING, send_basemap},
        {"GET", "/leaflet.css", NEEDS_NOTHING, send_leaflet},
        {"GET", "/leaflet.js", NEEDS_NOTHING, send_leaflet},
    };
    route *all = NEW(memory, route, COUNT_OF(fixed) + COUNT_OF(own_files) + 1);
    memcpy(all, fixed, sizeof fixed);
    for (int at = 0; at < COUNT_OF(own_files); at++)
        all[COUNT_OF(fixed) + at] = (route){"GET", own_files[at].path, NEEDS_NOTHING, send_own};
    return all;
}
