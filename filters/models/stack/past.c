#include "filters/models/stack/past.h"

#include "filters/math/codes.h"
#include "filters/math/random.h"
#include "filters/models/base.h"

#include <sys/param.h>

typedef enum {
    AWAITED,  /* the period that it predicted has not ended */
    LABELLED, /* its examples can be made */
    TAUGHT,   /* they are among the lessons */
    SPENT,    /* it is too old, or could never give examples */
} progress;

typedef struct {
    stack_round round;
    progress progress;
    /* What was bought after the cut-off, so far. It lives in the round's memory. */
    int64_t read_until;
    dictionary *items; /* the window's, and then any that are new */
    int32_t *buyers;   /* [purchases] */
    int32_t *bought;
    int64_t purchases;
    round_yield yield; /* zeros unless it is taught */
} record;

struct past {
    arena *memory;
    past_rules rules;
    record **records; /* [count]; the last is the present round's */
    int count;
    lessons lessons;
    const char *inputs; /* the lessons' columns, as one text */
    bool has_gaps;      /* between windows, so that a round went without labels */
};

past *past_new(arena *memory, past_rules rules) {
    past *self = NEW(memory, past, 1);
    *self = (past){.memory = memory, .rules = rules, .lessons = {.memory = memory}, .inputs = ""};
    return self;
}

static void release(arena **memory) {
    if (*memory)
        arena_destroy(*memory);
    *memory = NULL;
}

static void spend(past *self, record *old) {
    lessons_drop(&self->lessons, old->yield.customers);
    old->yield = (round_yield){0};
    old->progress = SPENT;
}

/* Frees what none of the first `count` rounds, nor any after them, will read again. */
static void tidy(past *self, int count) {
    int64_t labelled = 0;
    for (int at = 0; at < count; at++)
        labelled +=
            self->records[at]->progress == LABELLED || self->records[at]->progress == TAUGHT;
    int oldest_needed = count;
    for (int at = 0; at < count; at++) {
        record *each = self->records[at];
        if ((each->progress == LABELLED || each->progress == TAUGHT) &&
            labelled-- > self->rules.rounds)
            spend(self, each);
        if (each->progress >= TAUGHT)
            release(&each->round.memory);
        else
            oldest_needed = MIN(oldest_needed, at);
    }
    for (int at = 0; at <= oldest_needed - self->rules.windows; at++)
        release(&self->records[at]->round.model_memory);
}

status past_refuse_plain_rows(void) {
    return refuse("a stack learns from what was bought after earlier windows of a dated log, and "
                  "these rows come in no such windows; run the pipeline retail-next-month, or "
                  "feed the stack from clean.windows with `warm_up`");
}

status past_begin(past *self, const round_label *label, stack_round **present) {
    if (label->cutoff == NO_INTEGER || (label->until == NO_INTEGER && label->role != ROUND_FINAL))
        return past_refuse_plain_rows();
    if (self->count > 0 && label->cutoff <= self->records[self->count - 1]->round.label.cutoff)
        return refuse("a stack needs its rounds in the order of time, and this one's cut-off is "
                      "not later than the one before");
    tidy(self, self->count);
    record *added = PUSH(self->memory, self->records, self->count) = NEW(self->memory, record, 1);
    added->round = (stack_round){.label = *label,
                                 .memory = arena_new(self->memory),
                                 .model_memory = arena_new(self->memory)};
    added->round.window = parts_new(added->round.memory);
    added->read_until = label->cutoff;
    added->round.is_too_early = self->count < self->rules.windows;
    added->progress = added->round.is_too_early || label->until == NO_INTEGER ? SPENT : AWAITED;
    *present = &added->round;
    return OK;
}

static void add_purchases(record *self, const model *present, const events *rows, int64_t until) {
    arena *memory = self->round.memory;
    const model *shell = &self->round.shell;
    if (!self->items) {
        self->items = dictionary_new(memory, shell->items->space);
        for (int32_t item = 0; item < shell->items->count; item++)
            dictionary_append(self->items, dictionary_word(shell->items, item));
    }
    int64_t first = self->purchases;
    int64_t buyers = first;
    for (int64_t row = 0; row < rows->count; row++) {
        if (rows->times[row] >= self->read_until && rows->times[row] < until) {
            PUSH(memory, self->buyers, buyers) = rows->users[row];
            PUSH(memory, self->bought, self->purchases) = rows->items[row];
        }
    }
    if (buyers > first) {
        codes_translate(self->buyers + first, buyers - first, present->users, shell->users, false);
        codes_translate(self->bought + first, buyers - first, present->items, self->items, true);
    }
    self->read_until = until;
}

void past_label(past *self, const events *purchases) {
    const stack_round *present = &self->records[self->count - 1]->round;
    for (int at = 0; at < self->count - 1; at++) {
        record *each = self->records[at];
        if (each->progress != AWAITED)
            continue;
        if (present->label.since > each->read_until) {
            report_note("passed over %s, since no window holds all of the period that it predicts",
                        each->round.label.key);
            self->has_gaps = true;
            each->progress = SPENT;
            continue;
        }
        int64_t until = each->round.label.until;
        add_purchases(each, &present->shell, purchases, MIN(until, present->label.cutoff));
        if (each->read_until == until)
            each->progress = LABELLED;
    }
    tidy(self, self->count - 1);
}

static void put_inputs(const past *self, int position, parts *weights) {
    parts_put_all(weights, self->records[position]->round.window);
    for (int back = 0; back < self->rules.windows; back++) {
        const stack_round *source = &self->records[position - back]->round;
        for (int at = 0; at < source->model_count; at++) {
            const given_model *each = &source->models[at];
            /* What a customer has bought since is news for the latest models alone. */
            period reads = {each->learned_from.first, back ? each->learned_from.last : INT64_MAX};
            base_put(inputs_base_branch(weights, back, at), each->name, reads, each->tree);
        }
    }
}

static status refuse_early(const past *self) {
    if (self->has_gaps)
        return refuse("there is nothing to learn from: no window holds all that an earlier round "
                      "predicted; give clean.windows a longer `train` or a shorter `step`");
    int needed = (int)self->rules.windows;
    int lacking = MAX(1, needed - (self->count - 1));
    return refuse("there is nothing to learn from: a stack needs %d earlier round%s, the last with "
                  "a test period that has ended, and has had %d; give a log with at least %d more "
                  "month%s of rows, or see that clean.windows has a `warm_up` of %d or more%s",
                  needed, needed == 1 ? "" : "s", self->count - 1, lacking, lacking == 1 ? "" : "s",
                  needed, needed == 1 ? "" : ", or lower `windows`");
}

status past_put_inputs(const past *self, parts *weights) {
    if (self->records[self->count - 1]->round.is_too_early)
        return refuse_early(self);
    put_inputs(self, self->count - 1, weights);
    return OK;
}

/* A learner needs the same columns in every example, so new ones end the lessons so far. */
static void settle_inputs(past *self, const char *inputs) {
    if (same(inputs, self->inputs))
        return;
    self->inputs = text_from(self->memory, span_of(inputs));
    for (int at = 0; at < self->count; at++) {
        record *each = self->records[at];
        if (each->progress == TAUGHT) {
            report_note("passed over %s, since later rounds have other inputs",
                        each->round.label.key);
            spend(self, each);
        }
    }
}

static status teach(past *self, int position) {
    SCRATCH(scratch);
    record *own = self->records[position];
    const model *shell = &own->round.shell;
    parts *weights = parts_new(scratch);
    const stack_inputs *inputs;
    put_inputs(self, position, weights);
    TRY(inputs_load(scratch, shell, weights, &inputs));
    settle_inputs(self, text_join(scratch, inputs_names(inputs).values, "\n"));
    sparse bought = sparse_from_cells(scratch, shell->users->count, own->items->count, own->buyers,
                                      own->bought, own->purchases);
    sampling rules = self->rules.examples;
    rules.seed = random_hash(rules.seed, (uint64_t)own->round.label.cutoff);
    TRY(lessons_add(&self->lessons, shell, inputs, &bought, rules, &own->yield));
    own->progress = TAUGHT;
    return OK;
}

/* Makes the examples of the labelled rounds, but for the latest `spared` of them. */
static status teach_labelled(past *self, int spared) {
    int due = -spared;
    for (int at = 0; at < self->count; at++)
        due += self->records[at]->progress == LABELLED;
    for (int at = 0; due > 0; at++) {
        if (self->records[at]->progress != LABELLED)
            continue;
        TRY_AT(teach(self, at), "learning from %s", self->records[at]->round.label.key);
        tidy(self, self->count - 1);
        due--;
    }
    return OK;
}

status past_lighten(past *self) {
    return teach_labelled(self, 1);
}

static status report_lessons(const past *self) {
    round_yield all = {0};
    const char *first = NULL;
    const char *last = NULL;
    for (int at = 0; at < self->count; at++) {
        const record *each = self->records[at];
        if (each->progress != TAUGHT)
            continue;
        last = each->round.label.key;
        first = first ? first : last;
        all.buyers += each->yield.buyers;
        all.purchases += each->yield.purchases;
        all.held += each->yield.held;
        all.customers += each->yield.customers;
    }
    if (!first)
        return refuse_early(self);
    if (all.buyers == 0)
        return refuse("there is nothing to learn from: up to %s, no customer of a window bought in "
                      "the period after it",
                      last);
    double share = (double)all.held / (double)all.purchases;
    report_note("learns from %s examples of %s%s%s; the candidates hold %.1f%% of what their "
                "customers bought",
                text_count(self->lessons.count).text, first, first == last ? "" : " to ",
                first == last ? "" : last, 100 * share);
    report_fact("candidates hold", "%.4f", share);
    if (all.customers < all.buyers)
        report_note("drew %s of %s customers at random, to keep within `examples`",
                    text_count(all.customers).text, text_count(all.buyers).text);
    return OK;
}

status past_examples(past *self, text_list inputs, examples *found) {
    SCRATCH(scratch);
    TRY(teach_labelled(self, 0));
    settle_inputs(self, text_join(scratch, inputs.values, "\n"));
    *found = lessons_examples(&self->lessons);
    return report_lessons(self);
}
