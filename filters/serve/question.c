#include "filters/serve/question.h"

#include "filters/ingest/talk/forms.h"
#include "filters/serve/cells.h"
#include "filters/serve/edition.h"
#include "filters/serve/history.h"
#include "filters/serve/limits.h"
#include "filters/serve/people.h"
#include "filters/serve/recall.h"

#include <math.h>

const field history_fields[] = {
    {"item", FIELD_TEXT, true, .most = LONGEST_ID},
    {"value", FIELD_NUMBER},
    {"time", FIELD_TIME},
    {"details", FIELD_OBJECT},
    {0},
};

/* Not UTF-8, and so no model's user. */
static const span stranger = {"\xff", 1};

static status read_history(arena *memory, const model *trained, span user, const json_t *entries,
                           const table **rows) {
    history given = history_new(memory, trained, user, (int64_t)json_array_size(entries));
    for (size_t at = 0; at < json_array_size(entries); at++) {
        const json_t *entry = json_array_get(entries, at);
        history_add(&given, given_text(entry, "item"), given_number(entry, "value", NAN),
                    given_integer(entry, "time", NO_INTEGER));
        if (trained->details)
            TRY_AT(cells_read(trained->details, json_object_get(entry, "details"), given.rows,
                              (int64_t)at),
                   "history[%zu]: details", at);
    }
    *rows = history_end(&given);
    return OK;
}

/* rows: the interactions of one user, whose code is 0 */
static sparse supply_history(const model *trained, const table *rows, queries *question) {
    static const int32_t first_code[] = {0};
    arena *memory = question->memory;
    const column *marks = recorded_marks(rows);
    question->supplied = (supplied_histories){
        .rows = rows,
        .by_user = groups_of_all(memory, rows->rows),
        .codes = first_code,
        .last = INT64_MAX,
        .recorded = marks ? marks->integers : NULL,
    };
    return history_seen(memory, trained, rows);
}

static bool reads(const model *trained, const char *attribute) {
    return trained->profile && table_find(trained->profile, attribute);
}

static bool has_text(const json_t *fields) {
    return json_object_get(fields, "text") || json_object_get(fields, "turns");
}

/* A field that is short for the profile's attribute of its name. */
static status add_attribute(arena *memory, const char *name, json_t *value, json_t **profile) {
    const json_t *also = json_object_get(*profile, name);
    if (also && !json_is_null(also))
        return refuse("%s is given twice: here, and as a field of its own", name);
    *profile = json_keep(memory, *profile ? json_copy(*profile) : json_object());
    json_object_set(*profile, name, value);
    return OK;
}

/* Joins any turns as ingest.requests does. text: NULL if there is none */
static status read_text(arena *memory, const json_t *fields, json_t **text) {
    passage joined = {memory};
    *text = NULL;
    if (!has_text(fields))
        return OK;
    TRY(passage_add_request(&joined, fields, false));
    if (joined.length == 0)
        return refuse("the request has no text");
    *text = json_keep(memory, json_stringn(joined.bytes, joined.length));
    return OK;
}

static status read_profile(const model *trained, const json_t *fields, json_t *text,
                           queries *question) {
    if (!trained->profile)
        return OK;
    json_t *given = json_object_get(fields, "profile");
    json_t *companions = json_object_get(fields, "companions");
    if (companions && reads(trained, "companions"))
        TRY(add_attribute(question->memory, "companions", companions, &given));
    if (text && reads(trained, "text"))
        TRY(add_attribute(question->memory, "text", text, &given));
    if (json_object_size(given) == 0)
        return OK;
    table *row = table_new(question->memory);
    table_resize(row, 1);
    question->profiles = row;
    return cells_read(trained->profile, given, row, 0);
}

static const int32_t unfitted[] = {NO_CODE};

/* other: the model of the source. entries: the history in it, or NULL for the user's own. */
static status read_source(const model *other, span user, const json_t *entries, queries *question) {
    arena *memory = question->memory;
    sparse seen;
    if (entries) {
        const table *rows;
        TRY(read_history(memory, other, stranger, entries, &rows));
        seen = history_seen(memory, other, rows);
        question->users = unfitted;
    } else {
        int32_t known = user.start ? dictionary_find(other->users, user) : NO_CODE;
        seen = sparse_take(memory, &other->taken.seen, &known, 1);
    }
    histories taken = histories_from(memory, seen, other->feedback);
    question->source = arena_copy(memory, &taken, sizeof taken);
    return OK;
}

status question_read(const request *asked, span user, const json_t *fields, queries *question) {
    const model *trained = asked->edition->model;
    arena *memory = asked->memory;
    const json_t *entries = json_object_get(fields, "history");
    const json_t *source_entries = json_object_get(fields, "source_history");
    json_t *text;
    TRY(read_text(memory, fields, &text));
    if (!user.start && !entries && !source_entries && !json_object_get(fields, "profile") &&
        !json_object_get(fields, "companions") && !text)
        return refuse(json_object_get(fields, "sets")
                          ? "give text, turns, a user, a history or a profile"
                          : "give a user, a history or a profile");
    int32_t *identity = NEW(memory, int32_t, 1);
    *identity = user.start ? dictionary_find(trained->users, user) : NO_CODE;
    *question = (queries){.memory = memory, .count = 1, .users = identity, .identities = identity};
    TRY_AT(read_profile(trained, fields, text, question), "profile");

    const table *rows = NULL;
    if (user.start && !entries)
        TRY(recall_history(asked->service->people->book, memory, trained, user, &rows));
    if (entries || (!rows && question->profiles && *identity == NO_CODE))
        TRY(read_history(memory, trained, user.start ? user : stranger, entries, &rows));
    if (rows)
        question->users = unfitted;
    sparse seen = rows ? supply_history(trained, rows, question)
                       : sparse_take(memory, &trained->taken.seen, identity, 1);
    question->taken = histories_from(memory, seen, trained->feedback);
    const edition *source = asked->edition->source;
    return source ? read_source(source->model, user, source_entries, question) : OK;
}

static bool has_details(const json_t *entries) {
    for (size_t at = 0; at < json_array_size(entries); at++)
        if (json_object_size(json_object_get(json_array_get(entries, at), "details")) > 0)
            return true;
    return false;
}

void question_write_ignored(const model *trained, const json_t *fields, reply *out) {
    const char *names[5];
    int count = 0;
    if (!trained->profile && json_object_size(json_object_get(fields, "profile")) > 0)
        names[count++] = "profile";
    if (json_object_get(fields, "companions") && !reads(trained, "companions"))
        names[count++] = "companions";
    if (has_text(fields) && !reads(trained, "text"))
        names[count++] = "text";
    if (!trained->details && has_details(json_object_get(fields, "history")))
        names[count++] = "details";
    if (!trained->source && json_array_size(json_object_get(fields, "source_history")) > 0)
        names[count++] = "source_history";
    if (count == 0)
        return;
    reply_open(out, "ignored", '[');
    for (int at = 0; at < count; at++)
        reply_text(out, NULL, span_of(names[at]));
    reply_close(out, ']');
}

status question_afford(const model *trained, int64_t pairs, reply *out) {
    if (trained->slow && pairs > MOST_SLOW_PAIRS)
        return reply_refuse(
            out, 413, "this asks for %s scores, and a model as slow as %s gives %d in one request",
            text_count(pairs).text, trained->kind->name, MOST_SLOW_PAIRS);
    return OK;
}
