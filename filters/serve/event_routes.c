/* Recording, listing and deleting a user's events. */
#include "filters/math/calendar.h"
#include "filters/serve/edition.h"
#include "filters/serve/gate.h"
#include "filters/serve/limits.h"
#include "filters/serve/people.h"
#include "filters/serve/routes.h"

#include <math.h>

enum { MOST_EVENTS_AT_ONCE = 1000, LONGEST_EVENT_ID = 128, EVENT_ID_BYTES = 12 };
enum { LARGEST_UNREAD_VALUE = 100 }; /* for a model that has no values to compare with */

static const field one_event[] = {
    {"item", FIELD_TEXT, .required = true, .least = 1, .most = LONGEST_ID},
    {"value", FIELD_NUMBER},
    {"time", FIELD_TIME},
    {"id", FIELD_TEXT, .least = 1, .most = LONGEST_EVENT_ID},
    {0},
};

static const field new_events[] = {
    {"events", FIELD_OBJECTS, .required = true, .least = 1, .most = MOST_EVENTS_AT_ONCE,
     .members = one_event},
    {0},
};

static const field of_item[] = {{"item", FIELD_TEXT, .least = 1, .most = LONGEST_ID}, {0}};

static journal *book_of(const request *asked) {
    return asked->service->people->book;
}

static void write_events(const request *asked, event_list listed, reply *out) {
    reply_open(out, NULL, '{');
    reply_open(out, "events", '[');
    for (int32_t at = 0; at < listed.count; at++) {
        const recorded_event *each = &listed.each[at];
        int32_t item = dictionary_find(asked->edition->model->items, each->item);
        reply_open(out, NULL, '{');
        reply_text(out, "id", each->id);
        if (item == NO_CODE)
            reply_text(out, "item", each->item);
        else
            edition_write_item(asked->edition, out, item);
        reply_number(out, "value", each->value, false);
        reply_time(out, "time", each->time);
        reply_close(out, '}');
    }
    reply_close(out, ']');
    reply_close(out, '}');
}

/* Events go into training. One stray date would move every split by time, and an item that a
 * visitor made up would be shown to others. So only the key may name a new item or an old date. */
static status screen(const request *asked, const caller *who, const recorded_event *event,
                     int64_t now) {
    bool dated = event->time != NO_INTEGER;
    if (dated && event->time > now + MICROSECONDS_PER_DAY)
        return refuse("its time is more than a day ahead");
    if (who->has_key)
        return OK;
    if (dated && event->time < now - 30 * MICROSECONDS_PER_DAY)
        return refuse("its time is more than 30 days ago, which needs the API key");
    if (dictionary_find(asked->edition->model->items, event->item) == NO_CODE)
        return refuse("the model has no item '%.*s', and a new one needs the API key",
                      SHOW(event->item));
    return OK;
}

/* Likewise, one rating of 1e30 would wreck the next model. */
static status screen_values(const sparse *seen, event_list listed) {
    float least = INFINITY;
    float most = -INFINITY;
    for (int32_t at = 0; at < listed.count; at++) {
        least = fminf(least, (float)listed.each[at].value);
        most = fmaxf(most, (float)listed.each[at].value);
    }
    float low = seen->values ? 1 : 0; /* a scale starts at 1, if not lower */
    float high = seen->values ? -INFINITY : LARGEST_UNREAD_VALUE;
    int64_t saved = seen->values ? sparse_entries(seen) : 0;
    for (int64_t at = 0; at < saved && (least < low || most > high); at++) {
        low = fminf(low, seen->values[at]);
        high = fmaxf(high, seen->values[at]);
    }
    if (least < low || most > high)
        return refuse("a value must be from %g to %g, unless it comes with the API key", low, high);
    return OK;
}

static status record(request *asked, reply *out) {
    caller who;
    TRY(caller_of(asked, out, &who));
    if (asked->parameters[0].length == 0)
        return refuse("a user's id cannot be empty");
    const json_t *given = json_object_get(asked->fields, "events");
    event_list listed = {(int32_t)json_array_size(given)};
    listed.each = NEW(asked->memory, recorded_event, listed.count);
    int64_t now = time_now();
    for (int32_t at = 0; at < listed.count; at++) {
        const json_t *each = json_array_get(given, (size_t)at);
        span id = given_text(each, "id");
        listed.each[at] = (recorded_event){
            .id = id.start ? id : secret_new(asked->memory, EVENT_ID_BYTES),
            .item = given_text(each, "item"),
            .value = given_number(each, "value", NAN),
            .time = given_integer(each, "time", NO_INTEGER),
        };
        TRY_AT(screen(asked, &who, &listed.each[at], now), "events[%d]", at);
    }
    if (!who.has_key)
        TRY(screen_values(&asked->edition->model->taken.seen, listed));
    int32_t added = 0;
    status result = journal_record(book_of(asked), asked->parameters[0], listed, now, &added);
    if (result == REFUSED)
        out->code = 409;
    TRY(result);
    out->code = added ? 201 : 200;
    write_events(asked, listed, out);
    return OK;
}

static status list(request *asked, reply *out) {
    event_list listed;
    TRY(journal_list(book_of(asked), asked->memory, asked->parameters[0], &listed));
    write_events(asked, listed, out);
    return OK;
}

static status delete_many(request *asked, reply *out) {
    int32_t deleted;
    TRY(journal_delete(book_of(asked), asked->parameters[0], (span){0},
                       given_text(asked->fields, "item"), &deleted));
    reply_open(out, NULL, '{');
    reply_integer(out, "deleted", deleted);
    reply_close(out, '}');
    return OK;
}

static status delete_one(request *asked, reply *out) {
    span id = asked->parameters[1];
    int32_t deleted = 0;
    if (id.length)
        TRY(journal_delete(book_of(asked), asked->parameters[0], id, (span){0}, &deleted));
    if (!deleted)
        return reply_refuse(out, 404, "the user has no event '%.*s'", SHOW(id));
    out->code = 204;
    return OK;
}

static status list_logged(request *asked, reply *out) {
    const model *trained = asked->edition->model;
    int32_t user = dictionary_find(trained->users, asked->parameters[0]);
    sparse logged =
        unrecorded_history(asked->memory, &trained->unrecorded, &trained->taken.seen, user);
    reply_open(out, NULL, '{');
    reply_open(out, "items", '[');
    FOR_ENTRIES (at, &logged, 0) {
        reply_open(out, NULL, '{');
        edition_write_item(asked->edition, out, logged.indices[at]);
        reply_number(out, "value", logged.values ? logged.values[at] : NAN, true);
        reply_close(out, '}');
    }
    reply_close(out, ']');
    reply_close(out, '}');
    return OK;
}

const route event_routes[] = {
    {"GET", "/v1/users/{user}/events", NEEDS_USER, list},
    {"POST", "/v1/users/{user}/events", NEEDS_USER, record, new_events, LANE_WRITE},
    {"DELETE", "/v1/users/{user}/events", NEEDS_USER, delete_many, of_item, LANE_WRITE},
    {"DELETE", "/v1/users/{user}/events/{event}", NEEDS_USER, delete_one, NULL, LANE_WRITE},
    {"GET", "/v1/users/{user}/history", NEEDS_USER, list_logged},
    {0},
};
