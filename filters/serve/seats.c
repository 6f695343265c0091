#include "filters/serve/seats.h"

#include "filters/serve/limits.h"
#include "pipes/events.h"

#include <math.h>
#include <pthread.h>
#include <sys/socket.h>

/* Seconds in which a request that is already on the wire is sure to show. */
static const double last_call = 0.2;

struct seat {
    int socket;
    int position; /* in `taken` */
    bool cut;
    _Atomic seat_phase phase;
    _Atomic double since;
};

struct seats {
    pthread_mutex_t lock;
    arena *memory;
    meters *counts;
    int most;
    double patience;
    seat **taken; /* [count] */
    int count;
    int cut; /* of those, how many are on their way out */
};

seats *seats_new(arena *memory, int most, double patience, meters *counts) {
    seats *self = NEW(memory, seats, 1);
    *self = (seats){PTHREAD_MUTEX_INITIALIZER, arena_new(memory), counts, most, patience};
    return self;
}

/* The thread that owns the connection then sees its end, and closes it. */
static void hang_up(seats *self, seat *own) {
    shutdown(own->socket, SHUT_RDWR);
    own->cut = true;
    self->cut++;
}

static void make_way(seats *self, seat *newcomer) {
    seat *oldest = newcomer;
    for (int at = 0; at < self->count; at++) {
        seat *each = self->taken[at];
        if (!each->cut && each->phase != SEAT_WORKING && each->since < oldest->since)
            oldest = each;
    }
    hang_up(self, oldest);
    self->counts->crowded_out++;
}

seat *seats_take(seats *self, int socket) {
    pthread_mutex_lock(&self->lock);
    seat *own = NEW(self->memory, seat, 1);
    own->socket = socket;
    own->position = self->count;
    seat_enter(own, SEAT_NEW);
    PUSH(self->memory, self->taken, self->count) = own;
    if (self->count - self->cut > self->most)
        make_way(self, own);
    self->counts->connections = self->count;
    pthread_mutex_unlock(&self->lock);
    return own;
}

void seats_leave(seats *self, seat *own) {
    pthread_mutex_lock(&self->lock);
    seat *last = self->taken[--self->count];
    last->position = own->position;
    self->taken[own->position] = last;
    self->cut -= own->cut;
    arena_free(own);
    self->counts->connections = self->count;
    pthread_mutex_unlock(&self->lock);
}

void seat_enter(seat *self, seat_phase phase) {
    self->since = clock_seconds(); /* first, so that no sweep sees the new phase as old */
    self->phase = phase;
}

static double allowance(const seats *self, seat_phase phase, bool closing) {
    if (phase == SEAT_WORKING)
        return INFINITY;
    if (closing && (phase == SEAT_NEW || phase == SEAT_IDLE))
        return last_call;
    return phase == SEAT_IDLE ? IDLE_PATIENCES * self->patience : self->patience;
}

int seats_sweep(seats *self, bool closing) {
    pthread_mutex_lock(&self->lock);
    double now = clock_seconds();
    for (int at = 0; at < self->count; at++) {
        seat *each = self->taken[at];
        seat_phase phase = each->phase;
        if (each->cut || now - each->since <= allowance(self, phase, closing))
            continue;
        hang_up(self, each);
        self->counts->too_slow += phase != SEAT_IDLE;
    }
    int count = self->count;
    pthread_mutex_unlock(&self->lock);
    return count;
}
