/* Names share slots by a keyed hash and nothing is evicted, so a flood of names cannot wipe a count
 * or aim at someone's slot. Each count costs a password hash, which is far too slow to fill them.
 */
#include "filters/serve/throttle.h"

#include "pipes/events.h"

#include <math.h>
#include <sodium.h>

enum { SLOTS = 1 << 18 };

struct throttle {
    pace allowed;
    unsigned char key[crypto_shorthash_KEYBYTES];
    double *clear_at; /* [SLOTS]: when all of the slot's tries will have been forgiven */
};

throttle *throttle_new(arena *memory, pace allowed) {
    throttle *self = NEW(memory, throttle, 1);
    *self = (throttle){allowed, .clear_at = NEW(memory, double, SLOTS)};
    crypto_shorthash_keygen(self->key);
    return self;
}

static double *slot_of(const throttle *self, span who) {
    uint64_t hash;
    crypto_shorthash((unsigned char *)&hash, (const unsigned char *)who.start, who.length,
                     self->key);
    return &self->clear_at[hash % SLOTS];
}

double throttle_wait(const throttle *self, span who) {
    double slack = (self->allowed.burst - 1) * self->allowed.seconds;
    return fmax(0, *slot_of(self, who) - clock_seconds() - slack);
}

void throttle_count(throttle *self, span who) {
    double *clear_at = slot_of(self, who);
    *clear_at = fmax(*clear_at, clock_seconds()) + self->allowed.seconds;
}
