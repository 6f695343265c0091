#include "filters/models/transfer/training.h"

#include "pipes/report.h"

#include <math.h>
#include <omp.h>
#include <sys/param.h>

#define MARGIN 1e-6F

enum {
    PIECE = 256,
    LEAST_SHARE = 64,
    FEWEST_JUDGED = 100, /* pairs; the error of fewer is too noisy to stop by */
    FEWEST_STEPS = 100,  /* between validations, or a slow start would look like the end */
    USUAL_STEPS = 300,   /* in an epoch */
    LEAST_BATCH = 32,
    MOST_BATCH = 8192,
    CONTINUATION = 2, /* the last phase has one epoch for so many before it */
};

const char *const transfer_loss_names[] = {"squared", "cross_entropy", NULL};

/* AdamW's decay is apart from its steps; with the others it is a penalty, on another scale. */
static const nn_settings usual[] = {[NN_ADAMW] = {.learning_rate = 0.003, .l2 = 0.7},
                                    [NN_SGD] = {.learning_rate = 0.3},
                                    [NN_MOMENTUM] = {.learning_rate = 0.05}};

/* One call of nn_train. */
typedef struct {
    const transfer_course *course;
    const dual_network *network;
    const dual_pair *pairs;
    int64_t count;
    const dual_pair *judged;
    int64_t judged_count;
} phase;

static nn_value *loss(void *context, nn_tape *tape, nn_batch *batch) {
    const phase *self = context;
    const dual_pair *pairs = dual_group(tape, self->pairs, batch->examples, batch->count);
    nn_value *predicted = dual_predict(self->network, tape, pairs, batch->count);
    const float *ratings = dual_ratings(tape, pairs, batch->count);
    return self->course->with->loss == LOSS_SQUARED ? nn_squared_error(predicted, ratings)
                                                    : nn_cross_entropy(predicted, ratings, MARGIN);
}

/* The root mean squared error, in the target's own ratings. */
static double validate(void *context) {
    const phase *self = context;
    SCRATCH(scratch);
    int64_t pieces = howmany(self->judged_count, PIECE);
    double *sums = NEW(scratch, double, pieces);
#pragma omp parallel
    {
        SCRATCH(own);
        nn_tape *tape = nn_tape_new(own, self->network->network, NN_SCORING, 1);
#pragma omp for
        for (int64_t piece = 0; piece < pieces; piece++) {
            nn_tape_reset(tape, 0);
            int32_t count = (int32_t)MIN(PIECE, self->judged_count - piece * PIECE);
            const dual_pair *pairs = dual_group(tape, self->judged + piece * PIECE, NULL, count);
            nn_value *predicted = dual_predict(self->network, tape, pairs, count);
            nn_value *error = nn_squared_error(predicted, dual_ratings(tape, pairs, count));
            sums[piece] = (double)error->values[0] * count;
        }
    }
    double sum = 0;
    for (int64_t piece = 0; piece < pieces; piece++)
        sum += sums[piece];
    return self->course->range * sqrt(sum / (double)self->judged_count);
}

static nn_lesson lesson_of(phase *self) {
    const transfer_course *course = self->course;
    return (nn_lesson){.network = self->network->network,
                       .examples = self->count,
                       .seed = course->seed,
                       .context = self,
                       .loss = loss,
                       .least_share = LEAST_SHARE,
                       .largest_piece = PIECE,
                       .epochs_before = course->epochs,
                       .subject = course->subject};
}

static nn_settings settings_of(const transfer_course *self) {
    nn_settings with = self->with->loop;
    if (with.batch < 1)
        with.batch = MIN(MAX(self->examples.count / USUAL_STEPS, LEAST_BATCH), MOST_BATCH);
    if (isnan(with.learning_rate))
        with.learning_rate = usual[with.optimizer].learning_rate;
    if (isnan(with.l2))
        with.l2 = usual[with.optimizer].l2;
    return with;
}

/* Some epochs, while the learning rate falls to 0. */
static status settle(transfer_course *self, phase pairs, int64_t epochs) {
    nn_lesson lesson = lesson_of(&pairs);
    lesson.pace = nn_pace_linear;
    nn_settings with = settings_of(self);
    with.epochs = epochs;
    self->epochs += epochs;
    return nn_train(&lesson, &with, NULL);
}

static status train_validated(transfer_course *self, phase pairs, nn_outcome *outcome) {
    pairs.count = self->examples.learned;
    nn_settings with = settings_of(self);
    nn_lesson lesson = lesson_of(&pairs);
    lesson.validate = validate;
    lesson.measure = "validation rmse";
    lesson.lower_is_better = true;
    lesson.validate_every = howmany(FEWEST_STEPS, howmany(pairs.count, with.batch));
    TRY(nn_train(&lesson, &with, outcome));
    self->epochs = outcome->epochs;
    return OK;
}

static double measure_gain(phase all, const dual_pair *pairs, int64_t count) {
    SCRATCH(scratch);
    dual_pair *crossing = NEW(scratch, dual_pair, count);
    phase part = {all.course, all.network, .judged = crossing};
    for (int64_t at = 0; at < count; at++)
        if (pairs[at].user_domain == DOMAIN_SOURCE && pairs[at].item_domain == DOMAIN_TARGET)
            crossing[part.judged_count++] = pairs[at];
    if (part.judged_count == 0)
        return 0;
    double carried = validate(&part);
    for (int64_t at = 0; at < part.judged_count; at++) {
        crossing[at].user = all.course->average_user;
        crossing[at].user_domain = DOMAIN_TARGET;
    }
    return fmax(0, 1 - pow(carried / validate(&part), 2));
}

status transfer_train(transfer_course *self, const dual_network *network) {
    SCRATCH(scratch);
    const transfer_examples *examples = &self->examples;
    dual_pair *judged = NEW(scratch, dual_pair, examples->count - examples->learned);
    phase all = {self, network, examples->pairs, examples->count, judged};
    for (int64_t at = examples->learned; at < examples->count; at++)
        if (examples->pairs[at].item_domain == DOMAIN_TARGET)
            judged[all.judged_count++] = examples->pairs[at];
    if (all.judged_count < FEWEST_JUDGED || examples->learned < examples->count / 4) {
        if (self->with->validation > 0)
            report_note("there are too few users or ratings to validate on, so every epoch is run");
        self->last_epochs = howmany(self->with->loop.epochs, CONTINUATION);
        TRY(settle(self, all, self->with->loop.epochs));
        self->gain = measure_gain(all, examples->pairs, examples->count);
        return OK;
    }
    nn_outcome outcome;
    TRY(train_validated(self, all, &outcome));
    self->gain = measure_gain(all, judged, all.judged_count);
    self->last_epochs = MAX(1, howmany(outcome.best_epoch, CONTINUATION));
    if (outcome.untouched)
        return OK;
    report_note("went on with the held-out users too, for %s more %s",
                text_count(self->last_epochs).text, self->last_epochs == 1 ? "epoch" : "epochs");
    return settle(self, all, self->last_epochs);
}

status transfer_train_cluster(transfer_course *self, const dual_network *network, int32_t cluster) {
    SCRATCH(scratch);
    const transfer_examples *examples = &self->examples;
    dual_pair *pairs = NEW(scratch, dual_pair, examples->count);
    phase own = {self, network, pairs};
    for (int64_t at = 0; at < examples->count; at++)
        if (examples->pairs[at].cluster == cluster)
            pairs[own.count++] = examples->pairs[at];
    return own.count > 0 ? settle(self, own, self->last_epochs) : OK;
}
