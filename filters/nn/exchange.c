/* The ranks first tell each other which rows of the tables they used. Each then lays out the dense
 * gradients and those rows in the same order, so that one sum over the ranks does for all
 * parameters, and a table costs only the rows that the step used. */

#include "filters/nn/exchange.h"

#include "filters/math/floats.h"
#include "filters/nn/ledger.h"

#include <sys/param.h>

enum { RUN_NUMBERS = 2048 }; /* of a dense gradient, that a thread takes at a time */

/* Of a parameter that goes by rows. */
typedef struct {
    int32_t parameter;
    int32_t row;
} table_row;

struct nn_exchange {
    arena *memory;
    team ranks;
    int threads;
    bool has_tables;
    nn_tape *total;
    /* The total's gradients; then the loss; then for each parameter, above 0 if it was used. */
    float *sums;
};

nn_exchange *nn_exchange_new(arena *memory, const nn_network *network, team ranks, int threads) {
    nn_exchange *self = NEW(memory, nn_exchange, 1);
    *self = (nn_exchange){memory, ranks, threads,
                          .total = nn_tape_new(memory, network, NN_TRAINING, threads)};
    for (int at = 0; at < network->count; at++) {
        self->has_tables |= self->total->accounts[at].places != NULL;
        arena_free(self->total->accounts[at].leaf.gradient);
    }
    return self;
}

/* Gives a place in the total to each row that any rank used. */
static void place_rows(nn_exchange *self, nn_tape *const *tapes, int count) {
    SCRATCH(scratch);
    nn_tape *total = self->total;
    table_row *own = NULL;
    int32_t listed = 0;
    for (int tape = 0; tape < count; tape++) {
        for (int parameter = 0; parameter < total->network->count; parameter++) {
            const nn_account *account = &tapes[tape]->accounts[parameter];
            for (int32_t at = 0; at < account->used_count; at++)
                if (!nn_account_place(&total->accounts[parameter], account->used[at]))
                    PUSH(scratch, own, listed) = (table_row){parameter, account->used[at]};
        }
    }
    team_items all = team_gather(self->ranks, scratch, EVERY_RANK, own, listed, sizeof *own);
    const table_row *rows = all.items;
    nn_tape_reset(total, 0); /* those places only kept a row from being listed twice */
    for (int32_t at = 0; at < all.count; at++)
        nn_account_place(&total->accounts[rows[at].parameter], rows[at].row);
}

static int32_t rows_held(const nn_account *self) {
    return self->places ? self->used_count : self->leaf.learns ? self->leaf.rows : 0;
}

/* Puts the total's gradients end to end, and gives how many numbers they have. */
static int64_t lay_out(nn_exchange *self) {
    nn_tape *total = self->total;
    int parameters = total->network->count;
    int64_t size = 0;
    for (int at = 0; at < parameters; at++)
        size += (int64_t)rows_held(&total->accounts[at]) * total->accounts[at].leaf.width;
    float *next = self->sums =
        arena_reserve(self->memory, self->sums, (size_t)(size + 1 + parameters), sizeof(float));
    for (int at = 0; at < parameters; at++) {
        total->accounts[at].leaf.gradient = next;
        next += (int64_t)rows_held(&total->accounts[at]) * total->accounts[at].leaf.width;
    }
    return size;
}

/* Call it from every thread of a parallel region. */
static void add_own(const nn_account *total, nn_tape *const *tapes, int count) {
    int32_t rows = rows_held(total);
    int32_t width = total->leaf.width;
    int32_t run = total->places ? 1 : howmany(RUN_NUMBERS, width);
#pragma omp for schedule(static) nowait
    for (int32_t place = 0; place < rows; place += run) {
        int32_t row = total->places ? total->used[place] : place;
        int64_t size = (int64_t)MIN(run, rows - place) * width;
        float *sum = nn_slope(&total->leaf, place);
        bool begun = false;
        for (int tape = 0; tape < count; tape++) {
            const float *own = nn_gradient_row(tapes[tape], total->leaf.parameter, row);
            if (own)
                floats_scale(sum, own, 1, size, begun);
            begun |= own != NULL;
        }
        if (!begun)
            memset(sum, 0, (size_t)size * sizeof(float));
    }
}

nn_tape *nn_exchange_sum(nn_exchange *self, nn_tape *const *tapes, int count, double *loss) {
    nn_tape *total = self->total;
    int parameters = total->network->count;
    nn_tape_reset(total, 0);
    if (self->has_tables)
        place_rows(self, tapes, count);
    int64_t size = lay_out(self);
#pragma omp parallel num_threads(self->threads) if (nn_threads(total, size) > 1)
    for (int at = 0; at < parameters; at++)
        add_own(&total->accounts[at], tapes, count);
    self->sums[size] = (float)*loss;
    float *uses = memset(self->sums + size + 1, 0, (size_t)parameters * sizeof(float));
    for (int tape = 0; tape < count; tape++)
        for (int at = 0; at < parameters; at++)
            uses[at] += (float)tapes[tape]->accounts[at].leaf.begun;

    team_sum(self->ranks, ELEMENT_F32, self->sums, size + 1 + parameters);
    *loss = self->sums[size];
    for (int at = 0; at < parameters; at++)
        total->accounts[at].leaf.begun = uses[at] > 0;
    return total;
}
