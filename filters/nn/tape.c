#include "filters/math/random.h"
#include "filters/nn/ledger.h"

#include <assert.h>

/* Waking a thread takes about as long as a pass over this many numbers. */
enum { WORK_PER_THREAD = 1 << 17 };

static size_t bytes_of(const nn_value *self) {
    return (size_t)self->rows * (size_t)self->width * sizeof(float);
}

static void open_account(arena *memory, nn_tape *self, const nn_parameter *parameter) {
    nn_account *account = &self->accounts[parameter->position];
    account->leaf = (nn_value){.tape = self,
                               .rows = parameter->rows,
                               .width = parameter->width,
                               .values = parameter->values,
                               .learns = self->mode == NN_TRAINING && !parameter->fixed,
                               .borrowed = true,
                               .parameter = parameter};
    if (!account->leaf.learns || !parameter->by_rows)
        return;
    account->leaf.gradient = arena_alloc(memory, 1, bytes_of(&account->leaf));
    account->used = NEW(memory, int32_t, parameter->rows);
    account->places = NEW(memory, int32_t, parameter->rows);
    for (int32_t row = 0; row < parameter->rows; row++)
        account->places[row] = NO_PLACE;
}

nn_tape *nn_tape_new(arena *memory, const nn_network *network, nn_mode mode, int threads) {
    nn_tape *self = NEW(memory, nn_tape, 1);
    *self = (nn_tape){.network = network,
                      .mode = mode,
                      .threads = threads,
                      .work_per_thread = WORK_PER_THREAD,
                      .blocks = {.memory = arena_new(memory)},
                      .accounts = NEW(memory, nn_account, network->count)};
    for (int at = 0; at < network->count; at++)
        open_account(memory, self, network->parameters[at]);
    return self;
}

void nn_tape_reset(nn_tape *self, uint64_t seed) {
    for (int at = 0; at < self->network->count; at++) {
        nn_account *account = &self->accounts[at];
        account->leaf.begun = false;
        if (!account->places)
            account->leaf.gradient = NULL;
        else
            while (account->used_count > 0)
                account->places[account->used[--account->used_count]] = NO_PLACE;
    }
    nn_tape_continue(self, seed);
}

void nn_tape_continue(nn_tape *self, uint64_t seed) {
    for (int at = 0; at < self->network->count; at++)
        if (!self->accounts[at].places && self->accounts[at].leaf.gradient)
            pool_spare(self->accounts[at].leaf.gradient);
    pool_give_all(&self->blocks);
    self->latest = NULL;
    self->seed = seed;
    self->draws = 0;
}

nn_mode nn_tape_mode(const nn_tape *self) {
    return self->mode;
}

void *nn_scratch(nn_tape *self, size_t bytes) {
    return pool_take(&self->blocks, bytes);
}

void *nn_zeros(nn_tape *self, size_t bytes) {
    return memset(nn_scratch(self, bytes), 0, bytes);
}

void nn_scratch_free(nn_tape *self, void *block) {
    pool_give(&self->blocks, block);
}

uint64_t nn_draw(nn_tape *self) {
    return random_hash(self->seed, self->draws++);
}

static nn_value *record(nn_tape *self, int32_t rows, int32_t width) {
    nn_value *made = NN_NEW(self, nn_value, 1);
    *made = (nn_value){.tape = self, .rows = rows, .width = width, .earlier = self->latest};
    return self->latest = made;
}

nn_value *nn_input(nn_tape *self, const float *values, int32_t rows, int32_t width) {
    nn_value *made = record(self, rows, width);
    made->values = (float *)values;
    made->borrowed = true;
    return made;
}

nn_value *nn_use(nn_tape *self, const nn_parameter *parameter) {
    assert(!parameter->by_rows || self->mode == NN_SCORING);
    return nn_leaf(self, parameter);
}

int nn_threads(const nn_tape *self, int64_t work) {
    int64_t worth = work / self->work_per_thread;
    return worth < 1 ? 1 : worth < self->threads ? (int)worth : self->threads;
}

void nn_spread(nn_value *self, nn_pass *pass, int32_t rows, int64_t work) {
    int shares = nn_threads(self->tape, work);
    if (shares == 1) {
        pass(self, nn_share(rows, 0, 1));
        return;
    }
    /* The whole team comes: OpenMP ends the threads that a smaller one leaves out. */
#pragma omp parallel for num_threads(self->tape->threads) schedule(static, 1)
    for (int share = 0; share < shares; share++)
        pass(self, nn_share(rows, share, shares));
}

static void run_pass(nn_value *self, nn_pass *pass, bool whole) {
    int64_t widths = self->width;
    for (int at = 0; at < self->input_count; at++)
        widths += self->inputs[at]->width;
    nn_spread(self, pass, self->rows, whole ? 0 : widths * self->rows);
}

nn_value *nn_apply(const nn_operation *operation, int32_t rows, int32_t width,
                   nn_value *const *inputs, void *state) {
    nn_value *self = record(inputs[0]->tape, rows, width);
    self->operation = operation;
    self->state = state;
    for (; *inputs; inputs++) {
        assert(self->input_count < NN_MOST_INPUTS && (*inputs)->tape == self->tape);
        assert((*inputs)->values || (*inputs)->rows == 0); /* or it was released */
        self->inputs[self->input_count++] = *inputs;
        self->learns |= (*inputs)->learns;
    }
    self->kept = self->learns && operation->reads_result;
    for (int at = 0; at < self->input_count; at++)
        self->inputs[at]->kept |= self->learns && operation->reads_inputs;
    self->values = nn_scratch(self->tape, bytes_of(self));
    run_pass(self, operation->forward, operation->whole_forward);
    return self;
}

void nn_release(nn_value *self) {
    if (self->kept || self->borrowed)
        return;
    nn_scratch_free(self->tape, self->values);
    self->values = NULL;
}

nn_value *nn_release_between(const nn_value *input, nn_value *output) {
    if (output != input)
        for (nn_value *each = output->earlier; each && each != input; each = each->earlier)
            nn_release(each);
    return output;
}

float *nn_sums(nn_value *input) {
    if (!input->begun)
        memset(input->gradient, 0, bytes_of(input));
    input->begun = true;
    return input->gradient;
}

static void pass_back(nn_value *self) {
    for (int at = 0; at < self->input_count; at++) {
        nn_value *input = self->inputs[at];
        if (!input->learns)
            continue;
        if (!input->gradient)
            input->gradient = nn_scratch(self->tape, bytes_of(input));
        /* An input taken twice gets two gradients, and the second must not replace the first. */
        for (int other = 0; other < at; other++)
            if (self->inputs[other] == input)
                nn_sums(input);
    }
    run_pass(self, self->operation->backward, self->operation->whole_backward);
    for (int at = 0; at < self->input_count; at++)
        self->inputs[at]->begun = self->inputs[at]->learns;
}

void nn_backward(nn_value *loss, float weight) {
    nn_tape *tape = loss->tape;
    assert(loss->rows == 1 && loss->width == 1 && loss->operation);
    if (!loss->learns)
        return;
    for (nn_value *each = tape->latest; each; each = each->earlier)
        nn_release(each);
    loss->gradient = NN_NEW(tape, float, 1);
    loss->gradient[0] = weight;
    loss->begun = true;
    for (nn_value *each = loss; each; each = each->earlier) {
        if (each->begun)
            pass_back(each);
        each->kept = false;
        nn_release(each);
        nn_scratch_free(tape, each->gradient);
        each->gradient = NULL;
    }
}

const float *nn_gradient_row(const nn_tape *self, const nn_parameter *parameter, int32_t row) {
    return nn_account_row(&self->accounts[parameter->position], row);
}
