#include "filters/state/journal.h"

#include "pipes/table.h"

#include <math.h>
#include <pthread.h>

struct journal {
    database *store;
    pthread_rwlock_t lock; /* over `active` */
    dictionary *active;    /* every user who may have events */
};

status journal_open(arena *memory, database *store, journal **opened) {
    journal *self = *opened = NEW(memory, journal, 1);
    *self = (journal){store, PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
                      dictionary_new(arena_new(memory), "user")};
    static const char page[] = "SELECT DISTINCT user FROM events WHERE user > ? ORDER BY user "
                               "LIMIT 4096";
    for (int32_t before = -1; before < self->active->count;) {
        SCRATCH(scratch);
        before = self->active->count;
        span last = before ? dictionary_word(self->active, before - 1) : span_of("");
        sql_rows users = {scratch};
        TRY(database_read(store, page, WITH(SQL_TEXT(last)), &users));
        for (int32_t row = 0; row < users.count; row++)
            dictionary_add(self->active, sql_row(&users, row)->text);
    }
    dictionary_index(self->active);
    return OK;
}

static bool is_active(journal *self, span user) {
    pthread_rwlock_rdlock(&self->lock);
    bool found = dictionary_find(self->active, user) != NO_CODE;
    pthread_rwlock_unlock(&self->lock);
    return found;
}

static void make_active(journal *self, span user) {
    pthread_rwlock_wrlock(&self->lock);
    dictionary_add(self->active, user);
    dictionary_index(self->active);
    pthread_rwlock_unlock(&self->lock);
}

typedef struct {
    database *store;
    span user;
    event_list events;
    int64_t now;
    int32_t added;
} recording;

static status record_one(recording *job, recorded_event *event) {
    SCRATCH(scratch);
    sql_rows earlier = {scratch};
    TRY(database_write(job->store, "SELECT item, value, time FROM events WHERE user = ? AND id = ?",
                       WITH(SQL_TEXT(job->user), SQL_TEXT(event->id)), &earlier));
    if (earlier.count) {
        const sql_value *was = earlier.values;
        bool same_value = isnan(event->value) ? isnan(was[1].real) : event->value == was[1].real;
        bool same_time = event->time == NO_INTEGER || event->time == was[2].integer;
        event->time = was[2].integer;
        if (span_equal(event->item, was[0].text) && same_value && same_time)
            return OK;
        return refuse("the id '%.*s' is taken by a different event", SHOW(event->id));
    }
    event->time = event->time == NO_INTEGER ? job->now++ : event->time;
    job->added++;
    return database_write(job->store, "INSERT INTO events VALUES (?, ?, ?, ?, ?)",
                          WITH(SQL_TEXT(job->user), SQL_TEXT(event->id), SQL_TEXT(event->item),
                               SQL_REAL(event->value), SQL_INTEGER(event->time)),
                          NULL);
}

static status record_all(void *thing) {
    SCRATCH(scratch);
    recording *job = thing;
    for (int32_t at = 0; at < job->events.count; at++)
        TRY(record_one(job, &job->events.each[at]));
    sql_rows total = {scratch};
    TRY(database_write(job->store, "SELECT count(*) FROM events WHERE user = ?",
                       WITH(SQL_TEXT(job->user)), &total));
    if (total.values->integer > MOST_EVENTS_OF_USER)
        return refuse("a user may have at most %s events; delete some first",
                      text_count(MOST_EVENTS_OF_USER).text);
    return OK;
}

status journal_record(journal *self, span user, event_list events, int64_t now, int32_t *added) {
    make_active(self, user);
    recording job = {self->store, user, events, now};
    TRY(database_transact(self->store, record_all, &job));
    *added = job.added;
    return OK;
}

status journal_list(journal *self, arena *memory, span user, event_list *found) {
    *found = (event_list){0};
    if (!is_active(self, user))
        return OK;
    sql_rows rows = {memory};
    TRY(database_read(self->store,
                      "SELECT id, item, value, time FROM events WHERE user = ? ORDER BY time, id",
                      WITH(SQL_TEXT(user)), &rows));
    *found = (event_list){rows.count, NEW(memory, recorded_event, rows.count)};
    for (int32_t at = 0; at < rows.count; at++) {
        const sql_value *row = sql_row(&rows, at);
        found->each[at] = (recorded_event){row[0].text, row[1].text, row[2].real, row[3].integer};
    }
    return OK;
}

static sql_value text_or_null(span text) {
    return text.start ? SQL_TEXT(text) : SQL_REAL(NAN);
}

status journal_delete(journal *self, span user, span id, span item, int32_t *deleted) {
    SCRATCH(scratch);
    sql_rows gone = {scratch};
    TRY(database_write(self->store,
                       "DELETE FROM events WHERE user = ? AND id = coalesce(?, id) AND "
                       "item = coalesce(?, item) RETURNING 1",
                       WITH(SQL_TEXT(user), text_or_null(id), text_or_null(item)), &gone));
    *deleted = gone.count;
    if (gone.count && !id.start && !item.start)
        database_scrub(self->store);
    return OK;
}
