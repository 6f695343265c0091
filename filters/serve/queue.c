#include "filters/serve/queue.h"

#include "filters/serve/limits.h"

#include <pthread.h>

struct queue {
    pthread_mutex_t lock;
    pthread_cond_t added;
    void (*work)(void *job);
    pthread_t thread;
    void *jobs[LONGEST_QUEUE + 1]; /* a ring, with a place for the NULL that ends the thread */
    int first;
    int count;
    int reserved; /* `count`, and those about to be added */
};

static void *next_job(queue *self) {
    pthread_mutex_lock(&self->lock);
    while (self->count == 0)
        pthread_cond_wait(&self->added, &self->lock);
    void *job = self->jobs[self->first];
    self->first = (self->first + 1) % COUNT_OF(self->jobs);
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
    queue_add(self, NULL);
    pthread_join(self->thread, NULL);
}

status queue_start(arena *memory, void (*work)(void *job), queue **started) {
    queue *self = *started = NEW(memory, queue, 1);
    *self = (queue){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, work};
    if (pthread_create(&self->thread, NULL, do_jobs, self) != 0)
        return fail("cannot start a thread");
    arena_defer(memory, stop, self);
    return OK;
}

bool queue_reserve(queue *self) {
    pthread_mutex_lock(&self->lock);
    bool room = self->reserved < LONGEST_QUEUE;
    self->reserved += room;
    pthread_mutex_unlock(&self->lock);
    return room;
}

void queue_add(queue *self, void *job) {
    pthread_mutex_lock(&self->lock);
    self->jobs[(self->first + self->count++) % COUNT_OF(self->jobs)] = job;
    pthread_cond_signal(&self->added);
    pthread_mutex_unlock(&self->lock);
}
