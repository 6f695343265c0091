#include "pipes/checkpoint.h"

#include "pipes/events.h"
#include "pipes/files.h"
#include "pipes/inlet.h"
#include "pipes/outlet.h"

#include <math.h>
#include <stdlib.h>

enum { USUAL_SECONDS = 10, WORK_PER_SAVE = 50 };

static checkpoint_places places;
static const char *round_key = "";
static int begun_in_round;

void checkpoint_enter_round(checkpoint_places given, const char *key) {
    places = given;
    round_key = key;
    begun_in_round = 0;
}

const char *checkpoint_round(void) {
    return round_key;
}

const char *checkpoint_rescue_path(void) {
    return !places.await_turn || places.await_turn(places.waiter) == OK ? places.rescue : NULL;
}

static double interval_after(double seconds_saving) {
    const char *text = getenv("SLUICE_CHECKPOINT_SECONDS");
    char *end = NULL;
    double chosen = text ? strtod(text, &end) : 0;
    if (text && end > text && !*end && chosen >= 0)
        return chosen;
    return fmax(USUAL_SECONDS, WORK_PER_SAVE * seconds_saving);
}

checkpoint checkpoint_next(arena *memory) {
    checkpoint self = {.interval = interval_after(0), .last = clock_seconds()};
    if (places.prefix)
        self.path = text_format(memory, "%s.%.16s.%d" CHECKPOINT_SUFFIX, places.prefix,
                                checksum_of(span_of(round_key)).text, ++begun_in_round);
    return self;
}

bool checkpoint_due(const checkpoint *self, double share) {
    return self->path && clock_seconds() - self->last >= share * self->interval;
}

static status replace(const char *path, const parts *tree) {
    TRY(checkpoint_write(places.draft ? places.draft : path, tree));
    return places.draft && rename(places.draft, path) != 0 ? fail("%s: %m", path) : OK;
}

void checkpoint_save(checkpoint *self, const parts *tree) {
    double started = clock_seconds();
    if (replace(self->path, tree) != OK) {
        fprintf(stderr, "going on without checkpoints: %s\n", error_message());
        self->path = NULL;
    }
    self->last = clock_seconds();
    self->interval = interval_after(self->last - started);
}

status checkpoint_write(const char *path, const parts *tree) {
    return outlet_save_parts("checkpoint", path, round_named(""), tree);
}

status checkpoint_read(arena *memory, const char *path, parts **tree) {
    return inlet_load_parts(memory, "checkpoint", path, tree);
}
