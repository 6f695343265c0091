/* How threads and ranks divide a batch; declared in course.h. */

#include "filters/nn/course.h"
#include "filters/nn/ledger.h"
#include "pipes/report.h"

#include <sys/param.h>

enum { USUAL_LEAST_SHARE = 128 };

static int share_count(const nn_lesson *lesson, const nn_settings *with, int threads) {
    int64_t size = MIN(lesson->examples, with->batch);
    int64_t worth = size / (lesson->least_share ? lesson->least_share : USUAL_LEAST_SHARE);
    return lesson->whole_batches || worth < 1 ? 1 : worth < threads ? (int)worth : threads;
}

void nn_course_share_out(nn_course *self) {
    int ranks = team_size(self->ranks);
    int threads = (int)team_count(self->ranks, self->threads);
    self->shares = share_count(self->lesson, self->with, threads);
    self->own_shares = self->shares == 1 ? 1 : howmany(self->shares - self->ranks.rank, ranks);
    if (ranks > 1 && self->shares > 1)
        self->exchange =
            nn_exchange_new(self->memory, self->lesson->network, self->ranks, self->threads);
    self->losses = NEW(self->memory, double, self->own_shares);
    self->tapes = NEW(self->memory, nn_tape *, self->own_shares);
    for (int own = 0; own < self->own_shares; own++) {
        nn_tape *tape = self->tapes[own] =
            nn_tape_new(self->memory, self->lesson->network, NN_TRAINING,
                        self->own_shares == 1 ? self->threads : 1);
        tape->follower = own > 0 || (self->exchange && !team_leads(self->ranks));
        tape->ranks = self->lesson->whole_batches ? self->ranks : ALONE;
    }
    /* A lesson without a subject is part of a model, and has no options. */
    if (self->shares < ranks && !self->lesson->whole_batches && self->lesson->subject &&
        !self->lesson->epochs_before)
        report_note("a batch has work for only %d of the %d ranks; a larger `batch` would use more",
                    self->shares, ranks);
}

uint64_t nn_course_seed(const nn_course *self, nn_purpose purpose) {
    uint64_t epoch = (uint64_t)self->lesson->epochs_before + (uint64_t)self->now.epochs;
    return random_hash(random_hash(~self->lesson->seed, epoch), purpose);
}

/* Adds the gradient of the examples at some positions of the epoch's order to the tape's, and gives
 * the sum of their losses. */
static double learn_piece(const nn_course *self, nn_tape *tape, const permutation *order,
                          int64_t first, int32_t count, int32_t batch_size) {
    nn_tape_continue(tape, random_hash(nn_course_seed(self, FOR_STEPS), (uint64_t)first));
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

static double learn_share(const nn_course *self, const permutation *order, int own) {
    int share = own * team_size(self->ranks) + (self->exchange ? self->ranks.rank : 0);
    int64_t first = (int64_t)self->now.steps * self->with->batch;
    int32_t size = (int32_t)MIN(self->lesson->examples - first, self->with->batch);
    /* Counted from the end, so that the first tape is the last to have no examples. */
    nn_rows part = share_of(self, order, first, size, self->shares - 1 - share);
    int32_t count = part.end - part.first;
    int pieces = howmany(count, self->lesson->largest_piece ? self->lesson->largest_piece : size);
    double sum = 0;
    nn_tape_reset(self->tapes[own], 0);
    for (int32_t at = 0, done = 0; done < count; at++) {
        int64_t start = first + part.first + done;
        int32_t taken = self->lesson->cost ? affordable(self, order, start, count - done)
                                           : nn_share(count, at, pieces).end - done;
        sum += learn_piece(self, self->tapes[own], order, start, taken, size);
        done += taken;
    }
    return sum;
}

static double learn_own(nn_course *self, const permutation *order) {
    if (self->own_shares == 1)
        return learn_share(self, order, 0);
#pragma omp parallel for num_threads(self->threads) schedule(static, 1)
    for (int own = 0; own < self->own_shares; own++)
        self->losses[own] = learn_share(self, order, own);
    double sum = 0;
    for (int own = 0; own < self->own_shares; own++)
        sum += self->losses[own];
    return sum;
}

double nn_course_learn(nn_course *self, const permutation *order) {
    double sum = learn_own(self, order);
    if (self->exchange)
        self->total = nn_exchange_sum(self->exchange, self->tapes, self->own_shares, &sum);
    return sum;
}

void nn_course_step(nn_course *self) {
    if (self->exchange)
        nn_optimizer_step(self->optimizer, &self->total, 1, self->threads);
    else
        nn_optimizer_step(self->optimizer, self->tapes, self->own_shares, self->threads);
}
