#include "filters/nn/optimizer.h"

#include "filters/math/floats.h"
#include "filters/math/layers/descent.h"
#include "filters/math/vector.h"
#include "filters/nn/ledger.h"

#include <math.h>
#include <sys/param.h>

#define MOMENTUM 0.9
#define SQUARE_MOMENTUM 0.999

enum {
    RUN_NUMBERS = 2048, /* of a dense gradient are summed and then used while in the first cache */
    ROWS_TOGETHER = 16, /* of a table belong to one thread, so threads share no cache line */
    ROWS_AHEAD = 8,
    ROWS_PICKED = 256,
    IN_ORDER_FROM = 8,   /* a table is walked in order if over one in so many rows were used */
    WORK_PER_WEIGHT = 8, /* beside a plain pass over one number */
};

const char *const nn_optimizer_names[] = {"adamw", "sgd", "momentum", NULL};

int nn_moment_count(nn_optimizer_kind kind) {
    return kind == NN_ADAMW ? 2 : kind == NN_MOMENTUM;
}

nn_optimizer *nn_optimizer_new(arena *memory, const nn_network *network, nn_optimizer_kind kind,
                               double learning_rate) {
    nn_optimizer *self = NEW(memory, nn_optimizer, 1);
    *self = (nn_optimizer){.network = network,
                           .kind = kind,
                           .learning_rate = learning_rate,
                           .moments = NEW(memory, float *, network->count)};
    for (int at = 0; at < network->count; at++) {
        const nn_parameter *each = network->parameters[at];
        self->moments[at] =
            NEW(memory, float, (int64_t)nn_moment_count(kind) * each->rows * each->width);
    }
    return self;
}

/* One thread's walk over its share of the weights. */
typedef struct {
    const nn_optimizer *optimizer;
    nn_tape *const *tapes;
    int count;
    bool sums;  /* adds the other tapes' gradients to that of the first tape that has one */
    bool steps; /* otherwise it measures that gradient */
    descent rule;
    int share;
    int shares;
    double squares;
} walk;

static void use_gradient(walk *self, const nn_parameter *parameter, int32_t row, int32_t rows,
                         int owner) {
    int position = parameter->position;
    int32_t size = rows * parameter->width;
    float *gradient = nn_account_row(&self->tapes[owner]->accounts[position], row);
    for (int other = owner + 1; self->sums && other < self->count; other++) {
        const float *more = nn_account_row(&self->tapes[other]->accounts[position], row);
        if (more)
            floats_scale(gradient, more, 1, size, true);
    }
    if (!self->steps) {
        self->squares += pow(vector_norm(gradient, size), 2);
        return;
    }
    int moments = nn_moment_count(self->optimizer->kind);
    int64_t start = (int64_t)row * parameter->width;
    float *means = moments > 0 ? self->optimizer->moments[position] + start : NULL;
    float *squares = moments > 1 ? means + (int64_t)parameter->rows * parameter->width : NULL;
    descent_step(&self->rule, parameter->values + start, means, squares, gradient, size);
}

/* The first tape with a gradient for this row, or `count`. */
static int owner_of(const walk *self, const nn_parameter *parameter, int32_t row) {
    int owner = 0;
    while (owner < self->count &&
           !nn_account_row(&self->tapes[owner]->accounts[parameter->position], row))
        owner++;
    return owner;
}

static void walk_dense(walk *self, const nn_parameter *parameter) {
    int owner = owner_of(self, parameter, 0);
    nn_rows part = nn_share(parameter->rows, self->share, self->shares);
    int32_t run = (RUN_NUMBERS + parameter->width - 1) / parameter->width;
    for (int32_t row = part.first; owner < self->count && row < part.end; row += run)
        use_gradient(self, parameter, row, part.end - row < run ? part.end - row : run, owner);
}

/* Inlined, or GCC would drop the call as one without effect. */
INLINE void prefetch_row(const walk *self, const nn_parameter *parameter, int64_t row) {
    const float *moments = self->optimizer->moments[parameter->position];
    vector_prefetch(parameter->values + row * parameter->width, parameter->width);
    for (int64_t at = 0; at < nn_moment_count(self->optimizer->kind); at++)
        vector_prefetch(moments + (at * parameter->rows + row) * parameter->width,
                        parameter->width);
}

/* Rows lie scattered, so each waits in a short queue while it is fetched. */
typedef struct {
    int32_t rows[ROWS_AHEAD];
    int owners[ROWS_AHEAD];
    int64_t count;
} row_queue;

/* An owner of `self->count` adds no row, and only moves the queue on. */
static void enqueue(walk *self, const nn_parameter *parameter, row_queue *queue, int32_t row,
                    int owner) {
    int64_t slot = queue->count % ROWS_AHEAD;
    if (queue->count++ >= ROWS_AHEAD && queue->owners[slot] < self->count)
        use_gradient(self, parameter, queue->rows[slot], 1, queue->owners[slot]);
    queue->rows[slot] = row;
    queue->owners[slot] = owner;
    if (owner == self->count)
        return;
    prefetch_row(self, parameter, row);
    for (int tape = owner; tape < self->count; tape++) {
        const float *slopes =
            nn_account_row(&self->tapes[tape]->accounts[parameter->position], row);
        if (slopes)
            vector_prefetch(slopes, parameter->width);
    }
}

/* This thread's share of the rows that one tape used, and no earlier tape did. They are picked a
 * run at a time and without a branch, so that the look-ups in all tapes' places overlap. */
static void walk_used(walk *self, const nn_parameter *parameter, row_queue *queue, int tape) {
    const nn_account *account = &self->tapes[tape]->accounts[parameter->position];
    int32_t own[ROWS_PICKED];
    for (int32_t first = 0; first < account->used_count; first += ROWS_PICKED) {
        int32_t count = 0;
        for (int32_t at = first; at < MIN(first + ROWS_PICKED, account->used_count); at++) {
            own[count] = account->used[at];
            count += own[count] / ROWS_TOGETHER % self->shares == self->share;
        }
        for (int other = 0; other < self->count; other++)
            for (int32_t at = 0; at < count; at++)
                __builtin_prefetch(self->tapes[other]->accounts[parameter->position].places +
                                   own[at]);
        for (int32_t at = 0; at < count; at++)
            if (owner_of(self, parameter, own[at]) == tape)
                enqueue(self, parameter, queue, own[at], tape);
    }
}

static void walk_rows(walk *self, const nn_parameter *parameter) {
    row_queue queue = {0};
    if (self->tapes[0]->accounts[parameter->position].used_count >
        parameter->rows / IN_ORDER_FROM) {
        nn_rows part = nn_share(parameter->rows, self->share, self->shares);
        for (int32_t row = part.first; row < part.end; row++)
            if (owner_of(self, parameter, row) < self->count)
                enqueue(self, parameter, &queue, row, owner_of(self, parameter, row));
    } else {
        for (int tape = 0; tape < self->count; tape++)
            walk_used(self, parameter, &queue, tape);
    }
    for (int left = 0; left < ROWS_AHEAD; left++)
        enqueue(self, parameter, &queue, 0, self->count);
}

static double walk_share(walk self, int share) {
    const nn_optimizer *optimizer = self.optimizer;
    float shrink = (float)(1 - optimizer->learning_rate * optimizer->decay);
    self.share = share;
    for (int at = 0; at < optimizer->network->count; at++) {
        const nn_parameter *parameter = optimizer->network->parameters[at];
        self.rule.shrink = parameter->decays ? shrink : 1;
        (parameter->by_rows ? walk_rows : walk_dense)(&self, parameter);
    }
    return self.squares;
}

/* Gives the gradient's squared length, if the walk measures it. */
static double walk_all(const walk *self) {
    if (self->shares == 1)
        return walk_share(*self, 0);
    double squares[self->shares];
#pragma omp parallel for num_threads(self->shares) schedule(static, 1)
    for (int share = 0; share < self->shares; share++)
        squares[share] = walk_share(*self, share);
    double sum = 0;
    for (int share = 0; share < self->shares; share++)
        sum += squares[share];
    return sum;
}

static descent rule_for(const nn_optimizer *self) {
    double steps = (double)self->steps;
    double lean = self->kind == NN_ADAMW ? 1 - pow(MOMENTUM, steps) : 1;
    return (descent){.scale = 1,
                     .rate = (float)(self->learning_rate / lean),
                     .momentum = (float)MOMENTUM,
                     .square_momentum = (float)SQUARE_MOMENTUM,
                     .square_scale = (float)(1 / (1 - pow((float)SQUARE_MOMENTUM, steps)))};
}

static int64_t gradient_size(const nn_tape *tape) {
    int64_t size = 0;
    for (int at = 0; at < tape->network->count; at++) {
        const nn_account *account = &tape->accounts[at];
        size += (int64_t)account->leaf.width *
                (account->places ? account->used_count : account->leaf.rows);
    }
    return size;
}

void nn_optimizer_step(nn_optimizer *self, nn_tape *const *tapes, int count, int threads) {
    int64_t work = gradient_size(tapes[0]) * count * WORK_PER_WEIGHT;
    self->steps++;
    walk plan = {.optimizer = self,
                 .tapes = tapes,
                 .count = count,
                 .sums = true,
                 .rule = rule_for(self),
                 .shares = work < 2 * tapes[0]->work_per_thread ? 1 : threads};
    if (self->clip > 0) {
        plan.rule.scale = (float)fmin(1, self->clip / (sqrt(walk_all(&plan)) + 1e-6));
        plan.sums = false;
    }
    plan.steps = true;
    walk_all(&plan);
}
