#include "filters/models/stack/lessons.h"

#include "filters/math/random.h"

#include <sys/param.h>

enum { BLOCK = 64, WAVE = 16 * BLOCK };

/* One round's buyers in a random order, so that any first few of them are a fair sample. */
typedef struct {
    const model *shell;
    const stack_inputs *inputs;
    const sparse *bought;
    sampling rules;
    int32_t *buyers; /* [count] */
    int32_t count;
    arena **memories;   /* [blocks] */
    sparse *candidates; /* [blocks], each [its buyers, items] */
} cohort;

static queries known_queries(arena *memory, const model *shell, const int32_t *users,
                             int32_t count) {
    sparse seen = sparse_take(memory, &shell->taken.seen, users, count);
    return (queries){.memory = memory,
                     .count = count,
                     .users = users,
                     .taken = histories_from(memory, seen, shell->feedback)};
}

/* Keeps the block's candidates that were bought, whose number it gives, and some of the rest. */
static int64_t choose_block(const cohort *self, int32_t block) {
    SCRATCH(scratch);
    const int32_t *users = self->buyers + (int64_t)block * BLOCK;
    queries asked =
        known_queries(scratch, self->shell, users, MIN(BLOCK, self->count - block * BLOCK));
    sparse all = inputs_candidates(self->inputs, &asked);
    sparse kept =
        sparse_new(self->memories[block], all.rows, all.columns, sparse_entries(&all), false);
    int64_t count = 0;
    int64_t held = 0;
    for (int32_t query = 0; query < asked.count; query++) {
        generator draws = random_stream(self->rules.seed, (uint64_t)users[query]);
        FOR_ENTRIES (at, &all, query) {
            bool was_bought = sparse_find(self->bought, users[query], all.indices[at]) >= 0;
            bool is_drawn = random_uniform(&draws) < self->rules.negative_share;
            kept.indices[count] = all.indices[at];
            count += was_bought || is_drawn;
            held += was_bought;
        }
        kept.starts[query + 1] = count;
    }
    self->candidates[block] = kept;
    return held;
}

static void line_up(arena *memory, cohort *self) {
    self->buyers = NEW(memory, int32_t, self->bought->rows);
    for (int32_t user = 0; user < self->bought->rows; user++)
        if (sparse_length(self->bought, user) > 0)
            self->buyers[self->count++] = user;
    generator draws = {self->rules.seed};
    random_shuffle(&draws, self->buyers, (size_t)self->count, sizeof *self->buyers);
    self->memories = NEW(memory, arena *, howmany(self->count, BLOCK));
    self->candidates = NEW(memory, sparse, howmany(self->count, BLOCK));
}

/* Finds candidates, a wave of buyers at a time, until there are enough, and lets the rest go. */
static round_yield choose(arena *memory, cohort *self) {
    round_yield yield = {.buyers = self->count};
    int64_t held = 0;
    int64_t chosen = 0;
    int32_t end = 0;
    while (end < self->count && chosen <= self->rules.most) {
        int32_t first = end;
        end += MIN(WAVE, self->count - first);
        for (int32_t at = first; at < end; at += BLOCK)
            self->memories[at / BLOCK] = arena_new(memory);
#pragma omp parallel for schedule(dynamic) reduction(+ : held, chosen) if (end - first > BLOCK)
        for (int32_t at = first; at < end; at += BLOCK) {
            held += choose_block(self, at / BLOCK);
            chosen += sparse_entries(&self->candidates[at / BLOCK]);
        }
    }
    self->count = end;
    yield.held = held;
    for (int32_t at = 0; at < end; at++)
        yield.purchases += sparse_length(self->bought, self->buyers[at]);
    return yield;
}

/* Makes room for as many buyers as the rules allow, and at least one. */
static status enrol(lessons *self, const cohort *from, int32_t *taken) {
    self->starts = arena_resize(self->memory, self->starts,
                                (size_t)self->customers + (size_t)from->count + 1, sizeof(int32_t));
    int32_t *starts = self->starts + self->customers;
    int32_t buyer = 0;
    for (; buyer < from->count; buyer++) {
        int32_t length = sparse_length(&from->candidates[buyer / BLOCK], buyer % BLOCK);
        if (buyer > 0 && starts[buyer] - starts[0] + length > from->rules.most)
            break;
        starts[buyer + 1] = starts[buyer] + length;
    }
    size_t row_bytes = (size_t)self->inputs * sizeof(float);
    TRY_AT(memory_require((double)(starts[buyer] - starts[0]) * (double)row_bytes, "one round"),
           "lower `examples` or `rounds`");
    self->count = starts[buyer];
    self->customers += buyer;
    self->values = arena_resize(self->memory, self->values, (size_t)self->count, row_bytes);
    self->labels = arena_resize(self->memory, self->labels, (size_t)self->count, 1);
    *taken = buyer;
    return OK;
}

/* Writes the examples of the block's first `count` buyers, from the example `first` on. */
static void write_block(const lessons *self, const cohort *from, int32_t block, int32_t count,
                        int64_t first) {
    SCRATCH(scratch);
    const int32_t *users = from->buyers + (int64_t)block * BLOCK;
    queries asked = known_queries(scratch, from->shell, users, count);
    sparse pairs = from->candidates[block];
    pairs.rows = count;
    inputs_describe(from->inputs, &asked, &pairs, self->values + first * self->inputs);
    for (int32_t query = 0; query < count; query++)
        FOR_ENTRIES (at, &pairs, query)
            self->labels[first + at] =
                sparse_find(from->bought, users[query], pairs.indices[at]) >= 0;
}

status lessons_add(lessons *self, const model *shell, const stack_inputs *inputs,
                   const sparse *bought, sampling rules, round_yield *yield) {
    SCRATCH(scratch);
    cohort from = {shell, inputs, bought, rules};
    line_up(scratch, &from);
    *yield = choose(scratch, &from);
    int32_t before = self->customers;
    self->inputs = inputs_names(inputs).count;
    TRY(enrol(self, &from, &yield->customers));
    int32_t taken = yield->customers;
#pragma omp parallel for schedule(dynamic) if (taken > BLOCK)
    for (int32_t first = 0; first < taken; first += BLOCK)
        write_block(self, &from, first / BLOCK, MIN(BLOCK, taken - first),
                    self->starts[before + first]);
    return OK;
}

void lessons_drop(lessons *self, int32_t customers) {
    if (customers == 0)
        return;
    int32_t gone = self->starts[customers];
    self->count -= gone;
    self->customers -= customers;
    for (int32_t at = 0; at <= self->customers; at++)
        self->starts[at] = self->starts[at + customers] - gone;
    memmove(self->values, self->values + (int64_t)gone * self->inputs,
            (size_t)self->count * (size_t)self->inputs * sizeof(float));
    memmove(self->labels, self->labels + gone, (size_t)self->count);
}

examples lessons_examples(const lessons *self) {
    return (examples){self->count,  self->inputs,    self->values,
                      self->labels, self->customers, self->starts};
}
