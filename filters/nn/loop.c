#include "filters/math/floats.h"
#include "filters/nn/course.h"
#include "filters/nn/ledger.h"
#include "pipes/report.h"

#include <float.h>
#include <math.h>
#include <omp.h>
#include <sys/param.h>

enum {
    USUAL_LEAST_SHARE = 128,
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

/* What a seed is drawn for. */
enum { FOR_ORDER, FOR_CALLER, FOR_STEPS };

static uint64_t epoch_seed(const nn_course *self, int purpose) {
    uint64_t epoch = (uint64_t)self->lesson->epochs_before + (uint64_t)self->now.epochs;
    return random_hash(random_hash(~self->lesson->seed, epoch), purpose);
}

static int64_t steps_per_epoch(const nn_course *self) {
    return (self->lesson->examples + self->with->batch - 1) / self->with->batch;
}

static status diverged(nn_course *self, int64_t epoch, const char *sign) {
    double rate = self->with->learning_rate;
    const char *rescued = nn_course_rescue(self);
    return refuse(
        "training diverged in epoch %lld: %s. Lower learning_rate from %g to, say, %g. %s",
        (long long)(self->lesson->epochs_before + epoch), sign, rate,
        fmin(rate / 10, HIGHEST_ADVISED), rescued);
}

/* Adds the gradient of the examples at some positions of the epoch's order to the tape's, and gives
 * the sum of their losses. */
static double learn_piece(const nn_course *self, nn_tape *tape, const permutation *order,
                          int64_t first, int32_t count, int32_t batch_size) {
    nn_tape_continue(tape, random_hash(epoch_seed(self, FOR_STEPS), (uint64_t)first));
    int64_t *examples = NN_NEW(tape, int64_t, count);
    for (int32_t at = 0; at < count; at++)
        examples[at] = (int64_t)permutation_at(order, (uint64_t)(first + at));
    nn_batch batch = {count, examples, {nn_draw(tape)}, (int64_t)self->now.epochs + 1};
    nn_value *loss = self->lesson->loss(self->lesson->context, tape, &batch);
    double sum = (double)loss->values[0] * count;
    nn_backward(loss, (float)count / (float)batch_size);
    return sum;
}

static double cost_at(const nn_course *self, const permutation *order, int64_t position) {
    return self->lesson->cost(self->lesson->context,
                              (int64_t)permutation_at(order, (uint64_t)position));
}

/* An example goes to the share in which the middle of its cost falls. */
static nn_rows share_of(const nn_course *self, const permutation *order, int64_t first,
                        int32_t size, int share) {
    if (!self->lesson->cost)
        return nn_share(size, share, self->shares);
    double total = 0;
    for (int32_t at = 0; at < size; at++)
        total += cost_at(self, order, first + at);
    nn_rows part = {0};
    double before = 0;
    for (int32_t at = 0; at < size; at++) {
        double cost = cost_at(self, order, first + at);
        int owner = MIN((int)((before + cost / 2) / total * self->shares), self->shares - 1);
        part.first += owner < share;
        part.end += owner <= share;
        before += cost;
    }
    return part;
}

/* How many of the `left` examples from this position make a piece, for a lesson with costs. */
static int32_t affordable(const nn_course *self, const permutation *order, int64_t first,
                          int32_t left) {
    int32_t most = self->lesson->largest_piece ? MIN(left, self->lesson->largest_piece) : left;
    double spent = cost_at(self, order, first);
    for (int32_t count = 1; count < most; count++) {
        spent += cost_at(self, order, first + count);
        if (spent > self->lesson->dearest_piece)
            return count;
    }
    return most;
}

static double learn_share(const nn_course *self, const permutation *order, int share) {
    int64_t first = (int64_t)self->now.steps * self->with->batch;
    int32_t size = (int32_t)MIN(self->lesson->examples - first, self->with->batch);
    /* Counted from the end, so that the first tape is the last to have no examples. */
    nn_rows part = share_of(self, order, first, size, self->shares - 1 - share);
    int32_t count = part.end - part.first;
    int pieces = howmany(count, self->lesson->largest_piece ? self->lesson->largest_piece : size);
    double sum = 0;
    nn_tape_reset(self->tapes[share], 0);
    for (int32_t at = 0, done = 0; done < count; at++) {
        int64_t start = first + part.first + done;
        int32_t taken = self->lesson->cost ? affordable(self, order, start, count - done)
                                           : nn_share(count, at, pieces).end - done;
        sum += learn_piece(self, self->tapes[share], order, start, taken, size);
        done += taken;
    }
    return sum;
}

static double learn_batch(nn_course *self, const permutation *order) {
    if (self->shares == 1)
        return learn_share(self, order, 0);
#pragma omp parallel for num_threads(self->threads) schedule(static, 1)
    for (int share = 0; share < self->shares; share++)
        self->losses[share] = learn_share(self, order, share);
    double sum = 0;
    for (int share = 0; share < self->shares; share++)
        sum += self->losses[share];
    return sum;
}

static status take_steps(nn_course *self) {
    const nn_lesson *lesson = self->lesson;
    nn_standing *now = &self->now;
    permutation order = permutation_new(epoch_seed(self, FOR_ORDER), (uint64_t)lesson->examples);
    double steps = (double)steps_per_epoch(self);
    double all_steps = steps * (double)self->with->epochs;
    while (now->steps < steps) {
        double sum = learn_batch(self, &order);
        if (!isfinite(sum))
            return diverged(self, (int64_t)now->epochs + 1, "the loss is not finite");
        if (self->optimizer->steps == 0)
            now->first_loss = sum / fmin((double)self->with->batch, (double)lesson->examples);
        double done = now->epochs * steps + now->steps;
        self->optimizer->learning_rate =
            self->with->learning_rate * (lesson->pace ? lesson->pace(done / all_steps) : 1);
        nn_optimizer_step(self->optimizer, self->tapes, self->shares, self->threads);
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
    double judged = self->lesson->validate(self->lesson->context);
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
                                epoch_seed(self, FOR_CALLER));
        flush_tiny(self, true);
        status outcome = take_steps(self);
        flush_tiny(self, false);
        TRY(outcome);
        TRY(end_epoch(self));
    }
    bool spoiled = lesson->spoiled && lesson->spoiled(lesson->context);
    if (now->has_best && (lesson->validate || spoiled))
        nn_course_restore_best(self);
    now->finished = true;
    if (checkpoint_due(&self->kept, FINISHED_WAIT))
        nn_course_save(self);
    return OK;
}

static int share_count(const nn_lesson *lesson, const nn_settings *with, int threads) {
    int64_t size = MIN(lesson->examples, with->batch);
    int64_t worth = size / (lesson->least_share ? lesson->least_share : USUAL_LEAST_SHARE);
    return lesson->whole_batches || worth < 1 ? 1 : worth < threads ? (int)worth : threads;
}

static nn_course course_new(arena *memory, const nn_lesson *lesson, const nn_settings *with) {
    const nn_network *network = lesson->network;
    nn_course self = {.memory = memory, .lesson = lesson, .with = with};
    self.threads = omp_get_max_threads();
    self.shares = share_count(lesson, with, self.threads);
    self.losses = NEW(memory, double, self.shares);
    self.tapes = NEW(memory, nn_tape *, self.shares);
    for (int share = 0; share < self.shares; share++) {
        self.tapes[share] =
            nn_tape_new(memory, network, NN_TRAINING, self.shares == 1 ? self.threads : 1);
        self.tapes[share]->follower = share > 0;
    }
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
    if (self->with->resume && !trained)
        TRY(nn_course_start_from(self, self->with->resume, &trained));
    nn_course_resume(self);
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
