/* The ranks first tell each other which gradients they have. Each then lays out those that anyone
 * has in the same order, so that one sum over the ranks does for all parameters, and a table costs
 * only the rows that the step used. */

#include "filters/nn/exchange.h"

#include "filters/math/floats.h"
#include "filters/nn/ledger.h"

#include <sys/param.h>

enum { RUN_NUMBERS = 2048 }; /* of a dense gradient, that a thread takes at a time */

/* A row of a parameter that goes by rows, or with row 0 the whole of any other. */
typedef struct {
    int32_t parameter;
    int32_t row;
} gradient_name;

struct nn_exchange {
    arena *memory;
    team ranks;
    int threads;
    nn_tape *total; /* its gradients lie in `sums` */
    float *sums;
    gradient_name *names;
};

nn_exchange *nn_exchange_new(arena *memory, const nn_network *network, team ranks, int threads) {
    nn_exchange *self = NEW(memory, nn_exchange, 1);
    *self = (nn_exchange){memory, ranks, threads, nn_tape_new(memory, network, NN_TRAINING, threads)};
    for (int at = 0; at < network->count; at++)
        arena_free(self->total->accounts[at].leaf.gradient);
    return self;
}

/* Gives it a place in the total, and says whether it had one. */
static bool enter(nn_tape *total, gradient_name name) {
    nn_account *account = &total->accounts[name.parameter];
    if (account->places)
        return nn_account_place(account, name.row);
    bool had = account->leaf.begun;
    account->leaf.begun = true;
    return had;
}

/* Fills `names`, each once, and gives how many. */
static int32_t name_own(nn_exchange *self, nn_tape *const *tapes, int count) {
    int32_t named = 0;
    nn_tape_reset(self->total, 0);
    for (int tape = 0; tape < count; tape++) {
        for (int parameter = 0; parameter < self->total->network->count; parameter++) {
            const nn_account *account = &tapes[tape]->accounts[parameter];
            int32_t rows = account->places ? account->used_count : account->leaf.begun;
            self->names = arena_reserve(self->memory, self->names, (size_t)named + (size_t)rows,
                                        sizeof *self->names);
            for (int32_t at = 0; at < rows; at++) {
                self->names[named] = (gradient_name){parameter, account->places ? account->used[at] : 0};
                named += !enter(self->total, self->names[named]);
            }
        }
    }
    return named;
}

static int32_t rows_held(const nn_account *self) {
    return self->places ? self->used_count : self->leaf.begun ? self->leaf.rows : 0;
}

/* Gives how many numbers the total has. There is room for one more. */
static int64_t lay_out(nn_exchange *self, const gradient_name *names, int32_t count) {
    nn_tape *total = self->total;
    nn_tape_reset(total, 0);
    for (int32_t at = 0; at < count; at++)
        enter(total, names[at]);
    int64_t size = 0;
    for (int at = 0; at < total->network->count; at++)
        size += (int64_t)rows_held(&total->accounts[at]) * total->accounts[at].leaf.width;
    float *next = self->sums =
        arena_reserve(self->memory, self->sums, (size_t)size + 1, sizeof(float));
    for (int at = 0; at < total->network->count; at++) {
        total->accounts[at].leaf.gradient = next;
        next += (int64_t)rows_held(&total->accounts[at]) * total->accounts[at].leaf.width;
    }
    return size;
}

/* Call it from every thread of a team. */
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
    SCRATCH(scratch);
    nn_tape *total = self->total;
    int32_t named = name_own(self, tapes, count);
    team_items all =
        team_gather(self->ranks, scratch, EVERY_RANK, self->names, named, sizeof *self->names);
    int64_t size = lay_out(self, all.items, all.count);
#pragma omp parallel num_threads(self->threads) if (nn_threads(total, size) > 1)
    for (int at = 0; at < total->network->count; at++)
        add_own(&total->accounts[at], tapes, count);
    self->sums[size] = (float)*loss;
    team_sum(self->ranks, ELEMENT_F32, self->sums, size + 1);
    *loss = self->sums[size];
    return total;
}
