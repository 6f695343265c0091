#include "filters/serve/queue.h"

#include <pthread.h>

struct queue {
    pthread_mutex_t lock;
    pthread_cond_t added;
    void (*work)(void *job);
    int room;
    int places;
    void **jobs; /* [places]: a ring, with a place for each NULL that ends a thread */
    pthread_t *threads;
    int running;
    int first;
    int count;
    int reserved; /* `count`, and those about to be added */
};

static void *next_job(queue *self) {
    pthread_mutex_lock(&self->lock);
    while (self->count == 0)
        pthread_cond_wait(&self->added, &self->lock);
    void *job = self->jobs[self->first];
    self->first = (self->first + 1) % self->places;
    self->count--;
    self->reserved--;
    pthread_mutex_unlock(&self->lock);
    return job;
}

static void *do_jobs(void *context) {
    queue *self = context;
    for (void *job; (job = next_job(self));)
        self->work(job);
    return NULL;
}

static void stop(void *context) {
    queue *self = context;
    for (int at = 0; at < self->running; at++)
        queue_add(self, NULL);
    for (int at = 0; at < self->running; at++)
        pthread_join(self->threads[at], NULL);
}

status queue_start(arena *memory, void (*work)(void *job), int threads, int room, queue **started) {
    queue *self = *started = NEW(memory, queue, 1);
    *self =
        (queue){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, work, room, room + threads};
    self->jobs = NEW(memory, void *, self->places);
    self->threads = NEW(memory, pthread_t, threads);
    arena_defer(memory, stop, self);
    for (; self->running < threads; self->running++)
        if (pthread_create(&self->threads[self->running], NULL, do_jobs, self) != 0)
            return fail("cannot start a thread");
    return OK;
}

bool queue_reserve(queue *self) {
    pthread_mutex_lock(&self->lock);
    bool room = self->reserved < self->room;
    self->reserved += room;
    pthread_mutex_unlock(&self->lock);
    return room;
}

void queue_add(queue *self, void *job) {
    pthread_mutex_lock(&self->lock);
    self->jobs[(self->first + self->count++) % self->places] = job;
    pthread_cond_signal(&self->added);
    pthread_mutex_unlock(&self->lock);
}
