/* What the server says of itself. */
#include "filters/serve/edition.h"
#include "filters/serve/gate.h"
#include "filters/serve/limits.h"
#include "filters/serve/routes.h"
#include "filters/serve/service.h"
#include "pipes/embed.h"

EMBED(openapi_text, "schemas/openapi.json");

static void write_types(reply *out, const char *key, column *const *columns, int count) {
    reply_open(out, key, '{');
    for (int at = 0; at < count; at++) {
        reply_key(out, span_of(columns[at]->name));
        reply_text(out, NULL, span_of(column_type_names[columns[at]->type]));
    }
    reply_close(out, '}');
}

/* They come from users' rows, so they are not for strangers. */
static void write_choices(const request *asked, const table *profile, reply *out) {
    caller who;
    reply refusal = {0};
    if (caller_of(asked, &refusal, &who) != OK || !who.token.start)
        return;
    reply_open(out, "choices", '{');
    for (int at = 0; at < profile->width; at++) {
        const column *each = profile->columns[at];
        if (each->type != COLUMN_TEXT || !each->words->count || each->words->count > MOST_CHOICES)
            continue;
        reply_key(out, span_of(each->name));
        reply_open(out, NULL, '[');
        for (int32_t code = 0; code < each->words->count; code++)
            reply_text(out, NULL, dictionary_word(each->words, code));
        reply_close(out, ']');
    }
    reply_close(out, '}');
}

static void write_source(const source_domain *source, reply *out) {
    reply_open(out, "source", '{');
    reply_integer(out, "users", source->users->count);
    reply_integer(out, "items", source->items->count);
    reply_text(out, "feedback", span_of(feedback_names[source->feedback.kind]));
    reply_close(out, '}');
}

status handle_model(request *asked, reply *out) {
    const model *trained = asked->edition->model;
    const table *items = asked->edition->items;
    const table *profile = trained->profile ? trained->profile : table_new(asked->memory);
    const table *details = trained->details ? trained->details : table_new(asked->memory);
    edition_begin_reply(asked->edition, out);
    reply_text(out, "kind", span_of(trained->kind->name));
    reply_integer(out, "users", trained->users->count);
    reply_integer(out, "items", trained->items->count);
    reply_text(out, "feedback", span_of(feedback_names[trained->feedback.kind]));
    reply_flag(out, "repeats", trained->repeats);
    reply_time(out, "trained_until", trained->period.last);
    reply_flag(out, "ranks", trained->kind->rank != NULL);
    reply_flag(out, "similar", trained->kind->similar != NULL);
    if (trained->slow)
        reply_integer(out, "most_scores", MOST_SLOW_PAIRS);
    reply_text(out, "signal", span_of(trained->signals.values[trained->signal]));
    reply_open(out, "signals", '[');
    for (int at = 0; at < trained->signals.count; at++)
        reply_text(out, NULL, span_of(trained->signals.values[at]));
    reply_close(out, ']');
    write_types(out, "attributes", items->columns, items->width - 1);
    write_types(out, "profile", profile->columns, profile->width);
    write_types(out, "details", details->columns, details->width);
    write_choices(asked, profile, out);
    if (trained->source)
        write_source(trained->source, out);
    reply_integer(out, "located", asked->edition->places ? asked->edition->places->located : 0);
    reply_close(out, '}');
    return OK;
}

status handle_health(request *asked, reply *out) {
    edition_begin_reply(asked->edition, out);
    reply_text(out, "status", span_of("ok"));
    reply_close(out, '}');
    return OK;
}

status handle_ready(request *asked, reply *out) {
    if (asked->service->closing)
        return reply_refuse(out, 503, "the server is stopping");
    if (model_health(asked->edition->model) != OK)
        return reply_refuse(out, 503, "the model can no longer score");
    return handle_health(asked, out);
}

status handle_openapi(request *asked, reply *out) {
    (void)asked;
    reply_append(out, span_of(openapi_text));
    return OK;
}
