#include "filters/math/floats.h"
#include "filters/nn/course.h"
#include "pipes/report.h"

#include <float.h>
#include <math.h>
#include <omp.h>

enum {
    /* An epoch whose loss is this many times that of the untrained network has diverged. Adam's
     * steps are bounded, so its weights can be useless long before they overflow. */
    MOST_LOSS_GROWTH = 100,
};

/* Training that has ended is saved after a tenth of the usual wait: the stage may have more. */
#define FINISHED_WAIT 0.1
/* More than one batch differs from another by chance, as a share of the loss. */
#define FUTILE_RISE 0.25
/* A learning rate at which every model still learns well. */
#define HIGHEST_ADVISED 0.01

static int64_t steps_per_epoch(const nn_course *self) {
    return (self->lesson->examples + self->with->batch - 1) / self->with->batch;
}

static status diverged(nn_course *self, int64_t epoch, const char *sign) {
    double rate = self->with->learning_rate;
    const char *rescued = nn_course_rescue(self);
    TEAM_FOLLOW(self->ranks,
                epoch); /* all wait for the lead, which has the checkpoint to tell of */
    return refuse(
        "training diverged in epoch %lld: %s. Lower learning_rate from %g to, say, %g. %s",
        (long long)(self->lesson->epochs_before + epoch), sign, rate,
        fmin(rate / 10, HIGHEST_ADVISED), rescued);
}

static status take_steps(nn_course *self) {
    const nn_lesson *lesson = self->lesson;
    nn_standing *now = &self->now;
    permutation order =
        permutation_new(nn_course_seed(self, FOR_ORDER), (uint64_t)lesson->examples);
    double steps = (double)steps_per_epoch(self);
    double all_steps = steps * (double)self->with->epochs;
    while (now->steps < steps) {
        double sum = nn_course_learn(self, &order);
        if (!isfinite(sum))
            return diverged(self, (int64_t)now->epochs + 1, "the loss is not finite");
        if (self->optimizer->steps == 0)
            now->first_loss = sum / fmin((double)self->with->batch, (double)lesson->examples);
        double done = now->epochs * steps + now->steps;
        self->optimizer->learning_rate =
            self->with->learning_rate * (lesson->pace ? lesson->pace(done / all_steps) : 1);
        nn_course_step(self);
        now->loss_sum += sum;
        now->steps++;
        report_progress((int64_t)done + 1, (int64_t)fmin(all_steps, 0x1p62));
        if (checkpoint_due(&self->kept, 1))
            nn_course_save(self);
    }
    return OK;
}

static void flush_tiny(const nn_course *self, bool flush) {
#pragma omp parallel num_threads(self->threads)
    floats_flush_tiny(flush);
}

static bool weights_finite(const nn_network *network) {
    for (int at = 0; at < network->count; at++) {
        const nn_parameter *each = network->parameters[at];
        if (!each->frozen && !floats_finite(each->values, (int64_t)each->rows * each->width))
            return false;
    }
    return true;
}

static status validate(nn_course *self) {
    nn_standing *now = &self->now;
    double judged = team_leads(self->ranks) ? self->lesson->validate(self->lesson->context) : 0;
    TEAM_FOLLOW(self->ranks, judged);
    if (!isfinite(judged))
        return diverged(self, (int64_t)now->epochs, "the validation figure is not finite");
    nn_course_plot(self, (nn_point){true, now->epochs, judged});
    now->waited++;
    if (!now->has_best || (self->lesson->lower_is_better ? judged < now->best : judged > now->best))
        nn_course_keep_best(self, judged);
    return OK;
}

static status end_epoch(nn_course *self) {
    const nn_lesson *lesson = self->lesson;
    nn_standing *now = &self->now;
    nn_course_follow_weights(self); /* processors that round differently would drift apart */
    double loss = now->loss_sum / (double)lesson->examples;
    int64_t epoch = (int64_t)++now->epochs;
    now->steps = now->loss_sum = 0;
    if (!weights_finite(lesson->network))
        return diverged(self, epoch, "a weight is not finite");
    if (loss > MOST_LOSS_GROWTH * fmax(fabs(now->first_loss), 1))
        return diverged(
            self, epoch,
            text_format(self->memory, "the loss rose from %.3g to %.3g", now->first_loss, loss));
    nn_course_plot(self, (nn_point){false, now->epochs, loss});
    if (!lesson->validate) {
        /* A lesson that follows another falls back on that one's weights, which were judged. */
        if (!lesson->epochs_before && (!now->has_best || loss < now->best))
            nn_course_keep_best(self, loss);
        return OK;
    }
    bool skips = lesson->validate_every > 1 && epoch % lesson->validate_every != 0;
    return skips && epoch < self->with->epochs ? OK : validate(self);
}

/* A rate that is too high may leave the loss up, without making it run away. */
static void note_if_futile(const nn_course *self) {
    double lowest = INFINITY;
    for (int at = 0; at < self->point_count; at++)
        if (!self->points[at].validated)
            lowest = fmin(lowest, self->points[at].value);
    bool from_scratch = !self->with->resume && !self->lesson->epochs_before;
    if (from_scratch && lowest > self->now.first_loss + FUTILE_RISE * fabs(self->now.first_loss))
        report_note("the loss began at %.3g and no epoch brought it below %.3g; "
                    "learning_rate %g is probably too high",
                    self->now.first_loss, lowest, self->with->learning_rate);
}

static status run_epochs(nn_course *self) {
    const nn_lesson *lesson = self->lesson;
    nn_standing *now = &self->now;
    double patience = self->with->patience ? (double)self->with->patience : INFINITY;
    while (now->epochs < (double)self->with->epochs && now->waited < patience) {
        if (lesson->begin_epoch)
            lesson->begin_epoch(lesson->context, (int64_t)now->epochs + 1,
                                nn_course_seed(self, FOR_CALLER));
        flush_tiny(self, true);
        status outcome = take_steps(self);
        flush_tiny(self, false);
        TRY(outcome);
        TRY(end_epoch(self));
    }
    bool spoiled = team_leads(self->ranks) && lesson->spoiled && lesson->spoiled(lesson->context);
    TEAM_FOLLOW(self->ranks, spoiled);
    if (now->has_best && (lesson->validate || spoiled))
        nn_course_restore_best(self);
    now->finished = true;
    if (checkpoint_due(&self->kept, FINISHED_WAIT))
        nn_course_save(self);
    return OK;
}

static nn_course course_new(arena *memory, const nn_lesson *lesson, const nn_settings *with) {
    const nn_network *network = lesson->network;
    nn_course self = {.memory = memory, .lesson = lesson, .with = with, .ranks = ranks_team()};
    self.threads = omp_get_max_threads();
    nn_course_share_out(&self);
    self.optimizer = nn_optimizer_new(memory, network, with->optimizer, with->learning_rate);
    self.optimizer->decay = lesson->own_penalty ? 0 : with->l2;
    self.optimizer->clip = lesson->clip;
    self.best = NEW(memory, float *, network->count);
    for (int at = 0; at < network->count; at++)
        self.best[at] = NEW(
            memory, float, (int64_t)network->parameters[at]->rows * network->parameters[at]->width);
    return self;
}

static status begin(nn_course *self) {
    bool trained = self->lesson->epochs_before > 0;
    if (self->with->resume && !trained && team_leads(self->ranks))
        TRY(nn_course_start_from(self, self->with->resume, &trained));
    nn_course_resume(self);
    TEAM_FOLLOW(self->ranks, trained);
    nn_course_follow_all(self);
    if (!trained || self->now.has_best)
        return OK;
    /* Weights that come trained are the best until an epoch beats them. */
    if (self->lesson->validate)
        return validate(self);
    nn_course_keep_best(self, DBL_MAX);
    return OK;
}

status nn_train(const nn_lesson *lesson, const nn_settings *with, nn_outcome *outcome) {
    SCRATCH(scratch);
    if (lesson->examples < 1)
        return refuse("there are no examples to train on");
    nn_course self = course_new(scratch, lesson, with);
    TRY(begin(&self));
    if (!self.now.finished)
        TRY(run_epochs(&self));
    note_if_futile(&self);
    bool judged = lesson->validate != NULL;
    if (outcome)
        *outcome =
            (nn_outcome){.epochs = (int64_t)self.now.epochs,
                         .best_epoch = (int64_t)(judged ? self.now.best_epoch : self.now.epochs),
                         .best = judged ? self.now.best : NAN,
                         .untouched = self.optimizer->steps == 0};
    return OK;
}

/* The weights, the best so far, two moments, and a gradient for each thread. */
double nn_train_bytes(double weights) {
    return weights * sizeof(float) * (4 + omp_get_max_threads());
}

double nn_pace_linear(double done) {
    return 1 - done;
}
