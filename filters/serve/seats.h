/* The open connections, and how long each may take.
 *
 * libmicrohttpd's own timeout starts again with every byte, so a client that drips would never
 * meet it. Here each phase has a deadline. And when the house is full, a newcomer takes the seat
 * of whoever has kept the server waiting longest, so idlers cannot lock anyone out. */
#pragma once

#include "filters/serve/meters.h"

typedef enum {
    SEAT_NEW,     /* until the first request line */
    SEAT_READING, /* the rest of a request */
    SEAT_WORKING, /* the server's turn, which has no deadline */
    SEAT_WRITING,
    SEAT_IDLE, /* until the next request line */
} seat_phase;

typedef struct seats seats;
typedef struct seat seat;

seats *seats_new(arena *memory, int most, double patience, meters *counts);

seat *seats_take(seats *self, int socket);
/* Before the socket is closed. */
void seats_leave(seats *self, seat *own);
void seat_enter(seat *self, seat_phase phase);

/* Hangs up on those who are overdue and, when `closing`, on those with no request under way.
 * Gives the number of seats still taken. */
int seats_sweep(seats *self, bool closing);
