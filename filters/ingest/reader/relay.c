/* Each thread takes a chunk, parses it alongside the others, and waits for its turn to code and
 * emit it. So the codes do not depend on timing, and memory holds one chunk a thread. */
#include "filters/ingest/reader/relay.h"

#include "filters/ingest/reader/batch.h"

#include <omp.h>
#include <pthread.h>
#include <sys/param.h>

/* The steps that take turns are too large a share of the work to keep more threads busy. */
enum { MOST_THREADS = 8 };

typedef struct {
    stage *host;
    const recipe *how;

    pthread_mutex_t reading;
    chunker *chunks;
    int64_t taken;
    bool ended;

    pthread_mutex_t turning;
    pthread_cond_t turned;
    int64_t turn;

    /* These belong to the thread whose turn it is. */
    int64_t emitted;
    status result;
    char fault[1024];
} relay;

/* Gives the chunk's number, or -1 after the last. */
static int64_t take_chunk(relay *self, chunk *text, status *result) {
    int64_t number = -1;
    pthread_mutex_lock(&self->reading);
    if (!self->ended) {
        *result = chunker_next(self->chunks, text);
        self->ended = *result != OK || text->length == 0;
        if (*result != OK || text->length > 0)
            number = self->taken++;
        tape_report_progress(self->how->source);
    }
    pthread_mutex_unlock(&self->reading);
    return number;
}

static void await_turn(relay *self, int64_t number) {
    pthread_mutex_lock(&self->turning);
    while (self->turn != number)
        pthread_cond_wait(&self->turned, &self->turning);
    pthread_mutex_unlock(&self->turning);
}

static void pass_turn(relay *self) {
    pthread_mutex_lock(&self->turning);
    self->turn++;
    pthread_mutex_unlock(&self->turning);
    pthread_cond_broadcast(&self->turned);
}

static void deliver(relay *self, batch *own, status result) {
    if (self->result != OK)
        return;
    if (result == OK) {
        batch_code(own);
        self->emitted += own->columns->rows;
        result = stage_emit(self->host, "rows", own->columns);
    }
    self->result = result;
    if (result != OK)
        (void)snprintf(self->fault, sizeof self->fault, "%s", error_message());
}

static void work(relay *self, batch *own) {
    for (bool going = true; going;) {
        status result = OK;
        int64_t number = take_chunk(self, &own->rows->text, &result);
        if (number < 0)
            return;
        if (result == OK)
            result = batch_parse(own);
        await_turn(self, number);
        deliver(self, own, result);
        going = self->result == OK;
        pass_turn(self);
    }
}

static void add_tally(row_tally *total, const row_tally *part) {
    total->repeated_headers += part->repeated_headers;
    total->totals += part->totals;
    total->with_new_keys += part->with_new_keys;
    total->without_user += part->without_user;
    total->without_item += part->without_item;
    total->returns += part->returns;
    for (int each = 0; each < MOST_EXCLUSIONS; each++)
        total->excluded[each] += part->excluded[each];
}

status relay_rows(stage *host, const recipe *how, const table *pattern, row_tally *tally,
                  int64_t *emitted) {
    SCRATCH(scratch);
    relay self = {host, how, .reading = PTHREAD_MUTEX_INITIALIZER,
                  .turning = PTHREAD_MUTEX_INITIALIZER, .turned = PTHREAD_COND_INITIALIZER};
    TRY(recipe_start(scratch, how, true, &self.chunks));
    int threads = MIN(omp_get_max_threads(), MOST_THREADS);
    batch *batches[MOST_THREADS];
    for (int each = 0; each < threads; each++)
        batches[each] = batch_new(arena_new(scratch), how, pattern);
#pragma omp parallel num_threads(threads)
    work(&self, batches[omp_get_thread_num()]);

    for (int each = 0; each < threads; each++)
        add_tally(tally, &batches[each]->rows->tally);
    *emitted += self.emitted;
    if (self.result != OK)
        error_set("%s", self.fault);
    return self.result;
}
