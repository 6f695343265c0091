#include "filters/serve/question.h"

#include "filters/serve/edition.h"
#include "filters/serve/history.h"
#include "filters/serve/limits.h"
#include "filters/serve/people.h"

#include <math.h>

const field history_fields[] = {
    {"item", FIELD_TEXT, true, .most = LONGEST_ID},
    {"value", FIELD_NUMBER},
    {"time", FIELD_TIME},
    {0},
};

/* Not UTF-8, and so no model's user. */
static const span stranger = {"\xff", 1};

static const table *read_history(arena *memory, const model *trained, span user,
                                 const json_t *entries) {
    history given = history_new(memory, trained, user, (int64_t)json_array_size(entries));
    for (size_t at = 0; at < json_array_size(entries); at++) {
        const json_t *entry = json_array_get(entries, at);
        history_add(&given, given_text(entry, "item"), given_number(entry, "value", NAN),
                    given_integer(entry, "time", NO_INTEGER));
    }
    return history_end(&given);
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

static status read_attribute(column *into, const json_t *value) {
    if (json_is_null(value))
        column_set_missing(into, 0);
    else if (into->type == COLUMN_TIME)
        return given_time(value, &into->integers[0]);
    else if (into->type == COLUMN_TEXT && json_is_string(value))
        into->codes[0] = dictionary_add(into->words, json_span(value));
    else if (into->type == COLUMN_NUMBER && json_is_number(value))
        into->numbers[0] = json_number_value(value);
    else
        return refuse("expected %s", into->type == COLUMN_TEXT ? "text" : "a number");
    return OK;
}

static status read_profile(const model *trained, json_t *given, queries *question) {
    if (json_object_size(given) == 0)
        return OK;
    if (!trained->profile)
        return refuse("this %s model takes none; give a history or a user", trained->kind->name);
    table *row = table_new(question->memory);
    table_resize(row, 1);
    const char *name;
    json_t *value;
    json_object_foreach(given, name, value) {
        column *taken;
        TRY(table_require(trained->profile, name, &taken));
        TRY_AT(read_attribute(table_add(row, name, taken->type, NULL), value), "%s", name);
    }
    question->profiles = row;
    return OK;
}

status question_read(const request *asked, span user, const json_t *fields, queries *question) {
    static const int32_t unfitted[] = {NO_CODE};
    const model *trained = asked->edition->model;
    arena *memory = asked->memory;
    const json_t *entries = json_object_get(fields, "history");
    json_t *profile = json_object_get(fields, "profile");
    if (!user.start && !entries && !profile)
        return refuse("give a user, a history or a profile");
    int32_t *identity = NEW(memory, int32_t, 1);
    *identity = user.start ? dictionary_find(trained->users, user) : NO_CODE;
    *question = (queries){.memory = memory, .count = 1, .users = identity, .identities = identity};
    TRY_AT(read_profile(trained, profile, question), "profile");

    const table *rows = NULL;
    if (user.start && !entries)
        TRY(people_recall(asked, user, &rows));
    if (entries || (!rows && question->profiles && *identity == NO_CODE))
        rows = read_history(memory, trained, user.start ? user : stranger, entries);
    if (rows)
        question->users = unfitted;
    sparse seen = rows ? supply_history(trained, rows, question)
                       : sparse_take(memory, &trained->taken.seen, identity, 1);
    question->taken = histories_from(memory, seen, trained->feedback);
    return OK;
}
