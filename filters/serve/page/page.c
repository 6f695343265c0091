/* The web page, served from the binary. */
#include "filters/serve/personal.h"
#include "pipes/embed.h"

EMBED(served_html, "filters/serve/page/page.html");
EMBED(served_style, "filters/serve/page/page.css");
EMBED(served_script, "filters/serve/page/page.js");

/* With trusted types, the browser refuses to turn any text into markup. */
static const char policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

static status send_file(reply *out, const char *type, const char *text) {
    out->type = type;
    reply_append(out, span_of(text));
    return OK;
}

static status send_html(request *asked, reply *out) {
    (void)asked;
    reply_header(out, "Content-Security-Policy", policy);
    reply_header(out, "X-Frame-Options", "DENY");
    reply_header(out, "Cross-Origin-Opener-Policy", "same-origin");
    return send_file(out, "text/html; charset=utf-8", served_html);
}

static status send_style(request *asked, reply *out) {
    (void)asked;
    return send_file(out, "text/css; charset=utf-8", served_style);
}

static status send_script(request *asked, reply *out) {
    (void)asked;
    return send_file(out, "text/javascript; charset=utf-8", served_script);
}

const route page_routes[] = {
    {"GET", "/", NEEDS_NOTHING, send_html},
    {"GET", "/page.css", NEEDS_NOTHING, send_style},
    {"GET", "/page.js", NEEDS_NOTHING, send_script},
    {0},
};
