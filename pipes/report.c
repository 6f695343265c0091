#include "pipes/events.h"
#include "pipes/team.h"

#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <utf8proc.h>

enum { LONGEST_NOTE = 2048, HEARTBEAT_MICROSECONDS = 200000 };

static FILE *events;
static json_t *round_key;
static void (*diversion)(void *to, json_t *event);
static void *diverted_to;
static _Atomic int64_t work_done, work_total, rows_counted;

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

json_t *json_of_text(const char *text) {
    SCRATCH(scratch);
    char *copy = text_from(scratch, span_of(text));
    for (char *at = copy; *at;) {
        utf8proc_int32_t letter;
        utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)at, -1, &letter);
        if (length < 0)
            *at = '?';
        at += length < 0 ? 1 : length;
    }
    return json_string(copy);
}

json_t *json_of_excerpt(span text) {
    enum { LONGEST_EXCERPT = 1000 };
    SCRATCH(scratch);
    text.length = text.length < LONGEST_EXCERPT ? text.length : LONGEST_EXCERPT;
    return json_of_text(text_from(scratch, text));
}

void events_send(const char *event, json_t *fields) {
    if (events && fields) {
        flockfile(events);
        json_object_set_new(fields, "event", json_string(event));
        if (round_key)
            json_object_set_new(fields, "round", json_copy(round_key));
        json_dumpf(fields, events, JSON_COMPACT);
        fputc('\n', events);
        fflush(events);
        funlockfile(events);
    }
    json_decref(fields);
}

static void end_diversion(void *unused) {
    (void)unused;
    diversion = NULL;
}

void events_divert(arena *memory, void (*take)(void *to, json_t *event), void *to) {
    diversion = take;
    diverted_to = to;
    arena_defer(memory, end_diversion, NULL);
}

static void report(const char *event, json_t *fields) {
    if (!diversion || !fields) {
        events_send(event, fields);
        return;
    }
    json_object_set_new(fields, "event", json_string(event));
    diversion(diverted_to, fields);
    json_decref(fields);
}

static void *beat(void *unused) {
    for (;;) {
        usleep(HEARTBEAT_MICROSECONDS);
        events_send("progress",
                    json_pack("{sIsIsI}", "done", (json_int_t)work_done, "total",
                              (json_int_t)work_total, "rows", (json_int_t)rows_counted));
    }
    return unused;
}

void events_start(int descriptor) {
    events = fdopen(descriptor, "w");
    json_object_seed(0);
    pthread_t thread;
    if (events && pthread_create(&thread, NULL, beat, NULL) == 0)
        pthread_detach(thread);
}

void events_set_round(const char *key) {
    if (!events)
        return;
    flockfile(events);
    json_decref(round_key);
    round_key = *key ? json_of_text(key) : NULL;
    funlockfile(events);
    report_progress(0, 0);
}

void events_count_rows(int64_t rows) {
    rows_counted += rows;
}

#define FORMAT_INTO(text, format)                                                                  \
    char(text)[LONGEST_NOTE];                                                                      \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    vsnprintf(text, sizeof(text), format, arguments);                                              \
    va_end(arguments)

/* Every rank has the same to say. */
static bool prints(void) {
    return !events && team_leads(ranks_team());
}

void report_note(const char *format, ...) {
    FORMAT_INTO(text, format);
    if (prints())
        fprintf(stderr, "%s\n", text);
    report("note", json_pack("{so}", "text", json_of_text(text)));
}

void report_rows(const char *verb, int64_t count, const char *why, ...) {
    if (count == 0)
        return;
    FORMAT_INTO(reason, why);
    report_note("%s %s %s %s", verb, text_count(count).text, count == 1 ? "row" : "rows", reason);
    report("rows", json_pack("{sssIso}", "verb", verb, "count", (json_int_t)count, "why",
                             json_of_text(reason)));
}

void report_progress(int64_t done, int64_t total) {
    work_done = done;
    work_total = total;
}

void report_point(const char *curve, double step, double value) {
    if (isfinite(value))
        report("point", json_pack("{sssfsf}", "curve", curve, "step", step, "value", value));
}

void report_metric(const char *name, double value) {
    if (prints())
        fprintf(stderr, "%s %.6f\n", name, value);
    if (isfinite(value))
        report("metric", json_pack("{sssf}", "name", name, "value", value));
}

void report_fact(const char *name, const char *format, ...) {
    FORMAT_INTO(text, format);
    report("fact", json_pack("{ssso}", "name", name, "text", json_of_text(text)));
}
