#include "filters/models/neural.h"

#include "filters/models/validation.h"
#include "pipes/files.h"
#include "pipes/report.h"

#include <math.h>
#include <sys/param.h>

/* A model that reaches less of popularity's validation figure than this has failed to learn. */
#define POOR_SHARE 0.7
/* One that keeps less of its own best figure than this has been spoiled. */
#define SPOILED_SHARE 0.5

enum {
    SEARCHES = 32,
    MOST_JUDGED = 2000,
    FEWEST_HELD = 30,  /* pairs; the measure of fewer is too noisy to stop by */
    FEWEST_STEPS = 30, /* between validations, or a slow start would look like the end */
    USUAL_STEPS = 200, /* in an epoch */
    LEAST_BATCH = 256,
    MOST_BATCH = 1 << 15,
    MOST_ITEMS = 1 << 30, /* in a batch */
    CONTINUATION = 5,     /* the last phase has one epoch for so many before it */
};

/* Training on one set of pairs. */
typedef struct {
    const neural_model *model;
    int32_t negatives;
    const char *subject;
    arena *memory; /* cleared for each phase */
    const sparse *liked;
    int32_t *user_of; /* [liked entries] */
    validation_part part;
    double best; /* validation figure of the first phase */
} phase;

/* Below the liked item at position p lie liked[p] - p others, so one search finds the other item
 * of any rank, and no draw is ever rejected. The searches advance together, without a branch, so
 * that their waits for memory overlap. */
static void draw_together(const sparse *liked, const int32_t *users, int count, generator *draws,
                          int32_t *items) {
    const int32_t *rows[SEARCHES];
    int32_t lengths[SEARCHES];
    int32_t firsts[SEARCHES] = {0};
    int32_t longest = 1;
    for (int at = 0; at < count; at++) {
        rows[at] = liked->indices + liked->starts[users[at]];
        lengths[at] = sparse_length(liked, users[at]);
        longest = MAX(longest, lengths[at]);
        int32_t others = liked->columns - lengths[at];
        items[at] = (int32_t)random_below(draws, others ? others : liked->columns);
    }
    for (; longest > 1; longest -= longest / 2) {
        for (int at = 0; at < count; at++) {
            int32_t half = lengths[at] >> 1;
            int32_t middle = firsts[at] + half;
            firsts[at] += half & -(rows[at][middle] - middle <= items[at]);
            lengths[at] -= half;
        }
    }
    for (int at = 0; at < count; at++)
        if (sparse_length(liked, users[at]) < liked->columns)
            items[at] += firsts[at] + (rows[at][firsts[at]] - firsts[at] <= items[at]);
}

void neural_negatives(const sparse *liked, const int32_t *users, int32_t count, generator *draws,
                      int32_t *items) {
    for (int32_t first = 0; first < count; first += SEARCHES)
        draw_together(liked, users + first, MIN(SEARCHES, count - first), draws, items + first);
}

static nn_value *batch_loss(void *context, nn_tape *tape, nn_batch *batch) {
    const phase *self = context;
    if (self->model->loss_of_users)
        return self->model->loss_of_users(self->model->lesson.context, tape, batch);
    int64_t count = batch->count;
    int32_t *users = NN_NEW(tape, int32_t, count);
    int32_t *items = NN_NEW(tape, int32_t, (1 + self->negatives) * count);
    for (int64_t at = 0; at < count; at++) {
        users[at] = self->user_of[batch->examples[at]];
        items[at] = self->liked->indices[batch->examples[at]];
    }
    for (int64_t round = 1; round <= self->negatives; round++)
        neural_negatives(self->liked, users, batch->count, &batch->draws, items + round * count);
    neural_batch drawn = {.count = batch->count,
                          .negatives = self->negatives,
                          .entries = batch->examples,
                          .users = users,
                          .items = items,
                          .draws = &batch->draws};
    return self->model->loss(self->model->lesson.context, tape, &drawn);
}

static void begin_epoch(void *context, int64_t epoch, uint64_t seed) {
    const nn_lesson *own = &((const phase *)context)->model->lesson;
    if (own->begin_epoch)
        own->begin_epoch(own->context, epoch, seed);
}

static double validate(void *context) {
    const phase *self = context;
    SCRATCH(scratch);
    parts *weights = parts_new(scratch);
    self->model->store(self->model->lesson.context, weights);
    return validation_measure(&self->part, self->model->kind, weights);
}

/* Learning the held-out pairs should only raise their figure. But a fresh optimiser's first steps
 * are its largest, and at a high rate they can switch a layer off for good. */
static bool spoiled(void *context) {
    const phase *self = context;
    if (validate(context) >= SPOILED_SHARE * self->best)
        return false;
    report_note(
        "undid those epochs, which made the model far worse; learning_rate may be too high");
    return true;
}

static nn_lesson begin_phase(phase *self, const histories *taken, uint64_t seed) {
    arena_clear(self->memory);
    self->liked = &taken->liked;
    self->user_of = NEW(self->memory, int32_t, sparse_entries(self->liked));
    for (int32_t user = 0; user < self->liked->rows; user++)
        FOR_ENTRIES (at, self->liked, user)
            self->user_of[at] = user;

    nn_lesson lesson = self->model->lesson;
    if (self->model->read)
        self->model->read(lesson.context, self->memory, taken);
    lesson.examples = self->model->loss_of_users ? self->liked->rows : sparse_entries(self->liked);
    lesson.seed = seed;
    lesson.subject = self->subject;
    lesson.context = self;
    lesson.loss = batch_loss;
    lesson.begin_epoch = begin_epoch;
    return lesson;
}

/* A bounded loss cannot run away, so a rate that is far too high or too low shows only here. */
static void note_if_poor(const phase *self) {
    double yardstick = validation_popularity(&self->part);
    if (self->best < POOR_SHARE * yardstick)
        report_note("the best %s was %.3f, and popularity alone gets %.3f; try another "
                    "learning_rate, more epochs or another model",
                    VALIDATION_MEASURE, self->best, yardstick);
}

static status train_validated(phase *self, const training *data, const nn_settings *with) {
    nn_lesson lesson = begin_phase(self, &self->part.rest, random_hash(data->seed, 1));
    int64_t steps = howmany(lesson.examples, with->batch);
    lesson.validate = validate;
    lesson.measure = VALIDATION_MEASURE;
    lesson.validate_every = MAX(lesson.validate_every, howmany(FEWEST_STEPS, steps));
    nn_outcome outcome;
    TRY(nn_train(&lesson, with, &outcome));
    self->best = outcome.best;
    note_if_poor(self);

    lesson = begin_phase(self, &data->taken, random_hash(data->seed, 2));
    if (outcome.untouched)
        return OK;
    nn_settings rest = *with;
    rest.epochs = MAX(1, howmany(outcome.best_epoch, CONTINUATION));
    report_note("went on with the %s held-out pairs too, for %s more %s",
                text_count(sparse_entries(&self->part.held)).text, text_count(rest.epochs).text,
                rest.epochs == 1 ? "epoch" : "epochs");
    lesson.pace = nn_pace_linear;
    lesson.spoiled = spoiled;
    lesson.epochs_before = outcome.epochs;
    return nn_train(&lesson, &rest, NULL);
}

static status train(phase *self, arena *scratch, const training *data,
                    const neural_settings *with) {
    if (with->validation > 0) {
        int32_t judged = self->model->most_judged ? self->model->most_judged : MOST_JUDGED;
        self->part = validation_hold_out(scratch, &data->taken, with->validation,
                                         MIN(judged, MOST_JUDGED), random_hash(data->seed, 0));
        if (sparse_entries(&self->part.held) >= FEWEST_HELD)
            return train_validated(self, data, &with->loop);
        report_note("there are too few pairs to validate on, so every epoch is run");
    }
    nn_lesson lesson = begin_phase(self, &data->taken, random_hash(data->seed, 1));
    return nn_train(&lesson, &with->loop, NULL);
}

static int64_t batch_for(const training *data, const neural_settings *with) {
    if (with->loop.batch > 0)
        return with->loop.batch;
    return MIN(MAX(sparse_entries(&data->taken.liked) / USUAL_STEPS, LEAST_BATCH), MOST_BATCH);
}

static int64_t batch_items(const training *data, const neural_settings *with) {
    return MIN(batch_for(data, with), sparse_entries(&data->taken.liked)) * (1 + with->negatives);
}

const char *neural_subject(arena *memory, const sparse *pairs, uint64_t seed) {
    span starts = {(const char *)pairs->starts, ((size_t)pairs->rows + 1) * sizeof(int64_t)};
    span items = {(const char *)pairs->indices, (size_t)sparse_entries(pairs) * sizeof(int32_t)};
    return text_format(memory, "%s %s %llx", checksum_of(starts).text, checksum_of(items).text,
                       (unsigned long long)seed);
}

status neural_fit(const neural_model *self, const training *data, const neural_settings *with,
                  parts *weights) {
    SCRATCH(scratch);
    phase current = {.model = self,
                     .negatives = (int32_t)with->negatives,
                     .subject = neural_subject(scratch, &data->taken.liked, data->seed),
                     .memory = arena_new(data->memory)};
    neural_settings settled = *with;
    settled.loop.batch = batch_for(data, with);
    if (batch_items(data, with) > MOST_ITEMS)
        return refuse(
            "a batch with its negatives would hold over %s items; lower batch or negatives",
            text_count(MOST_ITEMS).text);
    TRY(train(&current, scratch, data, &settled));
    self->store(self->lesson.context, weights);
    return OK;
}

double neural_bytes(const training *data, double weights) {
    /* Both histories without the held-out pairs, and each pair's user and place in the order. */
    double per_pair = 2 * (sizeof(int32_t) + sizeof(float)) + sizeof(int32_t) + sizeof(int64_t);
    return nn_train_bytes(weights) + per_pair * (double)sparse_entries(&data->taken.seen);
}

double neural_step_bytes(const training *data, const neural_settings *with, double floats) {
    return 2 * floats * sizeof(float) * (double)batch_items(data, with);
}

int32_t *neural_batch_rows(nn_tape *tape, const neural_batch *batch) {
    int32_t *rows = NN_NEW(tape, int32_t, neural_batch_size(batch));
    for (int32_t first = 0; first < neural_batch_size(batch); first += batch->count)
        for (int32_t at = 0; at < batch->count; at++)
            rows[first + at] = at;
    return rows;
}

float *neural_batch_targets(nn_tape *tape, const neural_batch *batch) {
    float *targets = NN_NEW(tape, float, neural_batch_size(batch));
    for (int32_t at = 0; at < neural_batch_size(batch); at++)
        targets[at] = at < batch->count ? 1 : 0;
    return targets;
}
