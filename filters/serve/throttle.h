/* Limits on how often something may be tried, in fixed memory. For one thread at a time. */
#pragma once

#include "pipes/text.h"

/* `burst` tries at once, and then one more every `seconds`. */
typedef struct {
    int burst;
    double seconds;
} pace;

typedef struct throttle throttle;

throttle *throttle_new(arena *memory, pace allowed);
/* Seconds until `who` may try again; 0 if they may now. */
double throttle_wait(const throttle *self, span who);
void throttle_count(throttle *self, span who);
