/* A child in a session of its own, and the news that comes from it. The runner starts stages and
 * engines this way, and `sluice join` its stage. */
#pragma once

#include "pipes/option.h"
#include "tools/sluice/run/janitor.h"

typedef struct process process;

/* Each is one line. The values are their marks on the control socket. */
typedef enum {
    NEWS_EVENT = 'e',   /* see pipes/events.h */
    NEWS_PRINTED = 'p', /* on standard output or error */
    NEWS_ENDED = 'x',   /* the last: {"status": as wait gives it, "cpu_seconds", "memory"} */
} news;

static inline bool is_news(char mark) {
    return mark == NEWS_EVENT || mark == NEWS_PRINTED || mark == NEWS_ENDED;
}

enum { LONGEST_NEWS = 16 << 20 }; /* a longer line is cut, within a read of that */

typedef void news_reader(void *context, news kind, const char *text);

/* Starts `sluice stage`. The orders hold its "words", "threads", "environment", and the "secrets"
 * that `ps` must not show. It takes over the descriptors in `listeners`. */
status process_start_stage(arena *memory, janitor *cleaner, json_t *orders, integer_list listeners,
                           process **result);
/* An engine is asked to end before it is killed, so that it can take back its job. */
status process_start_engine(arena *memory, janitor *cleaner, text_list words, process **result);

/* Adds to `descriptors` those on which news may come; there are at most PROCESS_FEEDS. */
enum { PROCESS_FEEDS = 2 };
void process_list_feeds(const process *self, int *descriptors, int *count);
/* Hands over the news that has come, without waiting. */
void process_attend(process *self, news_reader *read_news, void *context);
/* Asks it to end. Its arena waits for that, and asks if nobody has. */
void process_stop(process *self);

/* Sets each NAME=VALUE of an array in this process. */
void environment_set(json_t *pairs);
