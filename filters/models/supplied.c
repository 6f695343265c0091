#include "filters/models/supplied.h"

#include <math.h>
#include <sys/param.h>

void supplied_prepare(const model *reader) {
    dictionary_index(reader->users);
    dictionary_index(reader->items);
}

int32_t supplied_user(const queries *asked, int32_t query, const model *reader) {
    const dictionary *ids = table_find(asked->supplied.rows, "user")->words;
    return dictionary_find(reader->users, dictionary_word(ids, asked->supplied.codes[query]));
}

/* Lists one query's rows after the `count` that are listed, and gives the new count. */
static int64_t list_rows(const supplied_histories *given, int32_t query, period within,
                         bool only_recorded, int64_t *rows, int64_t count) {
    const column *times = table_find(given->rows, "time");
    const int32_t *starts = given->by_user.starts + given->codes[query];
    for (int32_t at = starts[0]; at < starts[1]; at++) {
        int32_t row = given->by_user.rows[at];
        int64_t time = times && !column_missing(times, row) ? times->integers[row] : INT64_MAX;
        if (time >= within.first && time <= MIN(within.last, given->last) &&
            (!only_recorded || given->recorded[row] == 1))
            rows[count++] = row;
    }
    return count;
}

static events read_rows(const queries *asked, const model *reader, period within,
                        bool only_recorded) {
    SCRATCH(scratch);
    const supplied_histories *given = &asked->supplied;
    int64_t *rows = NULL;
    int64_t *starts = NEW(scratch, int64_t, asked->count + 1);
    for (int32_t query = 0; query < asked->count; query++) {
        int64_t count = starts[query];
        if (supplied_with(asked, query)) {
            rows = arena_reserve(scratch, rows, (size_t)(count + given->by_user.largest),
                                 sizeof *rows);
            count = list_rows(given, query, within, only_recorded, rows, count);
        }
        starts[query + 1] = count;
    }

    const table *taken = table_take(asked->memory, given->rows, rows, starts[asked->count]);
    const dictionary *items = table_find(taken, "item")->words;
    events found =
        events_reread(asked->memory, taken, reader->feedback.kind, reader->kind->predicts_ratings);
    for (int32_t query = 0; query < asked->count; query++) {
        for (int64_t row = starts[query]; row < starts[query + 1]; row++) {
            if (found.users[row] == NO_CODE)
                continue;
            found.users[row] = query;
            found.items[row] =
                dictionary_find(reader->items, dictionary_word(items, found.items[row]));
        }
    }
    return found;
}

events supplied_events(const queries *asked, const model *reader, period within) {
    return read_rows(asked, reader, within, false);
}

/* Adds one query's saved pairs, without times, to rows whose arrays are all its own. */
static void add_saved(arena *memory, events *rows, int32_t query, const sparse *saved) {
    size_t total = (size_t)(rows->count + sparse_entries(saved));
    rows->users = arena_resize(memory, rows->users, total, sizeof(int32_t));
    rows->items = arena_resize(memory, rows->items, total, sizeof(int32_t));
    double *values = arena_resize(memory, (double *)rows->values, total, sizeof(double));
    int64_t *times = arena_resize(memory, (int64_t *)rows->times, total, sizeof(int64_t));
    FOR_ENTRIES (at, saved, 0) {
        rows->users[rows->count] = query;
        rows->items[rows->count] = saved->indices[at];
        values[rows->count] = sparse_value(saved, at);
        times[rows->count++] = NO_INTEGER;
    }
    rows->values = values;
    rows->times = times;
}

sparse supplied_seen(const queries *asked, const model *reader, period within) {
    arena *memory = asked->memory;
    bool continues = asked->supplied.recorded != NULL;
    events rows = read_rows(asked, reader, within, continues);
    if (continues) {
        double *values = NEW(memory, double, rows.count);
        for (int64_t row = 0; row < rows.count; row++)
            values[row] = rows.values ? rows.values[row] : NAN;
        rows.values = values;
        rows.times = arena_copy(memory, rows.times, (size_t)rows.count * sizeof(int64_t));
    }
    for (int32_t query = 0; continues && query < asked->count; query++) {
        int32_t user = supplied_with(asked, query) ? supplied_user(asked, query, reader) : NO_CODE;
        sparse saved = unrecorded_history(memory, &reader->unrecorded, &reader->taken.seen, user);
        add_saved(memory, &rows, query, &saved);
    }
    return events_merge(memory, &rows, reader->feedback, asked->count, reader->items->count);
}
