/* train.stack: learn from earlier rounds which candidates are bought in the period that follows. */

#include "filters/train/stack.h"

#include "filters/models/stack/stack.h"
#include "filters/models/stack/variety.h"
#include "filters/train/importance.h"
#include "filters/train/stack_reading.h"
#include "filters/train/train.h"
#include "pipes/sharing.h"

static const option options[] = {
    OPTION(KIND_LIST, stack_settings, learners, "boosted", .choices = learner_names,
           .help = "each is a signal; with several, the score is the signal `average`"),
    OPTION(KIND_LIST, stack_settings, features, "[\"repeats\", \"trends\", \"activity\"]",
           .choices = habit_group_names, .help = "the groups of built-in inputs; [] for none"),
    OPTION_INT(stack_settings, months, 12, .min = 1, .max = 120,
               .help = "months of purchases that the group `history` gives, one input each"),
    OPTION_INT(stack_settings, windows, 1, .min = 1, .max = MOST_WINDOWS,
               .help = "rounds whose base models give inputs: this one, and those before it"),
    OPTION_INT(stack_settings, rounds, 12, .min = 1, .max = 120,
               .help = "most labelled rounds to learn from: the latest ones"),
    OPTION_INT(stack_settings, refit, 1, .min = 1,
               .help = "scored rounds that one fit of the learners serves; a final round always "
                       "gets its own"),
    OPTION_INT(stack_settings, from_models, 20, .max = MOST_CANDIDATES,
               .help = "a user's candidates from each base model of the latest window"),
    OPTION_INT(stack_settings, own, 50, .max = MOST_CANDIDATES,
               .help = "candidates from the user's own purchases"),
    OPTION_INT(stack_settings, popular, 20, .max = MOST_CANDIDATES,
               .help = "candidates from what is popular, rising or in season"),
    OPTION_INT(stack_settings, examples, 100000, .min = 1, .max = 1e7,
               .help = "most examples from one round; beyond it, customers are drawn at random"),
    OPTION_REAL(stack_settings, negative_share, 1, .above = true, .max = 1,
                .help = "share of the candidates not bought that become examples; below 1, scores "
                        "overstate the chance of a purchase"),
    OPTION_REAL(stack_settings, variety, 0, .max = 1,
                .help = "how far to lower the score of an item that often shares a basket with one "
                        "of the user's best; it suits a short list that wants one hit"),
    LEARNER_OPTIONS(stack_settings, learning),
    {0},
};

typedef struct {
    past *earlier;
    arena *fit_memory;
    parts *fit;          /* the learners as they were last fitted, as in a stack's weights */
    const char *columns; /* their inputs, as one text */
    int64_t served;      /* rounds that they have served */
} state;

static bool fed(const outline *self, const char *input) {
    return self->sources[port_position(self->filter->inputs, input)] != NULL;
}

/* Only clean.windows, a saved stream or a program gives rounds with times. */
static bool may_give_windows(const outline *self) {
    bool may = self->filter->external ||
               text_position(NAMES("clean.windows", "ingest.stream"), self->filter->name) >= 0;
    for (int at = 0; !may && at < MOST_PORTS; at++)
        may = self->sources[at] && may_give_windows(self->sources[at]);
    return may;
}

static status check_learners(text_list names) {
    if (names.count == 0)
        return refuse("`learners` is empty; name one or more");
    for (int at = 0; at < names.count; at++) {
        const learner_kind *kind = learner_kind_named(names.values[at]);
        if (text_position(names.values, kind->name) < at)
            return refuse("`learners` names %s twice", kind->name);
        if (kind->check)
            TRY(kind->check());
    }
    return OK;
}

static status check(const outline *self) {
    const stack_settings *with = train_own_settings(self->settings);
    TRY(train_check(self));
    TRY(check_learners(with->learners));
    if (!fed(self, "rows"))
        return OK;
    if (!may_give_windows(self->sources[0]))
        return past_refuse_plain_rows();
    return stack_check_sources(with, fed(self, "models"), fed(self, "users") || fed(self, "items"));
}

static bool takes_ranks(const outline *self) {
    const stack_settings *with = train_own_settings(self->settings);
    return text_position(with->learners.values, "network") >= 0;
}

/* Nobody judges or keeps the model of a warm-up round, so it gets one that costs nothing. */
static status emit_stand_in(stage *self, const parts *tree) {
    const stack_settings *with = train_own_settings(stage_settings(self));
    TRY(importance_emit(self, (text_list){0}, with->learners, NULL));
    return stage_emit_parts(self, "model", tree);
}

static const parts *as_popular(arena *memory, model shell) {
    parts *tree = parts_new(memory);
    shell.kind = model_kind_named("popular");
    model_store(&shell, tree);
    return tree;
}

/* Loads the inputs just to name them, and so finds any fault in a base model now. */
static status name_inputs(arena *memory, const model *shell, const parts *weights,
                          text_list *names) {
    SCRATCH(scratch);
    const stack_inputs *inputs;
    TRY(inputs_load(scratch, shell, weights, &inputs));
    text_list found = inputs_names(inputs);
    *names = (text_list){found.count, NEW(memory, const char *, found.count + 1)};
    for (int at = 0; at < found.count; at++)
        names->values[at] = text_from(memory, span_of(found.values[at]));
    return OK;
}

static status fit_learners(stage *self, state *kept, text_list inputs) {
    const stack_settings *with = train_own_settings(stage_settings(self));
    bool is_due = kept->served % with->refit == 0 || stage_round(self)->role == ROUND_FINAL;
    const char *columns = text_join(stage_arena(self), inputs.values, "\n");
    if (!is_due && same(columns, kept->columns))
        return OK;
    examples data;
    TRY(past_examples(kept->earlier, inputs, &data));
    arena_clear(kept->fit_memory);
    kept->fit = parts_new(kept->fit_memory);
    kept->columns = text_from(kept->fit_memory, span_of(columns));
    kept->served = 0;
    for (int at = 0; at < with->learners.count; at++)
        TRY(learner_fit(learner_kind_named(with->learners.values[at]), &data, &with->learning,
                        stage_seed(self), stack_learner_branch(kept->fit, at)));
    return OK;
}

static status emit_stack(stage *self, state *kept, const stack_round *present,
                         const sparse *companions) {
    const stack_settings *with = train_own_settings(stage_settings(self));
    arena *memory = stage_arena(self);
    parts *tree = parts_new(memory);
    parts *weights = model_store(&present->shell, tree);
    text_list inputs;
    TRY(past_put_inputs(kept->earlier, weights));
    TRY(name_inputs(memory, &present->shell, weights, &inputs));
    TRY(fit_learners(self, kept, inputs));
    kept->served++;
    parts_put_all(weights, kept->fit);
    if (with->variety > 0)
        stack_put_variety(weights, companions, with->variety);

    learner **fitted = NEW(memory, learner *, with->learners.count);
    for (int at = 0; at < with->learners.count; at++)
        TRY(learner_load(memory, stack_learner_branch(weights, at), inputs.count, &fitted[at]));
    TRY(importance_emit(self, inputs, with->learners, fitted));
    return stage_emit_parts(self, "model", tree);
}

static status run(stage *self) {
    const stack_settings *with = train_own_settings(stage_settings(self));
    state *kept = stage_state(self, sizeof *kept);
    if (!kept->earlier) {
        arena *memory = stage_lasting_arena(self);
        sampling sample = {with->examples, with->negative_share, stage_seed(self)};
        kept->earlier = past_new(memory, (past_rules){with->windows, with->rounds, sample});
        kept->fit_memory = arena_new(memory);
    }
    stack_round *present;
    TRY(past_begin(kept->earlier, stage_round(self), &present));
    bool warms_up = stage_round(self)->role == ROUND_WARM_UP;
    bool models_suffice = warms_up && present->is_too_early && stage_has_input(self, "models");
    if (!models_suffice)
        TRY(stack_read_window(self, kept->earlier, present));
    /* What needs no base model of this round comes first, while those are being fitted. */
    TRY(past_lighten(kept->earlier));
    sparse companions = {0};
    if (!warms_up && with->variety > 0)
        companions = variety_companions(stage_arena(self), &present->taken,
                                        present->shell.items->count, present->label.cutoff);
    TRY(stack_read_models(self, present));
    if (!warms_up)
        return emit_stack(self, kept, present, &companions);
    return emit_stand_in(self, models_suffice ? present->models[0].tree
                                              : as_popular(stage_arena(self), present->shell));
}

static const filter pattern = {
    .name = "train.stack",
    .summary = "Learn from past months which of a customer's candidates are bought next",
    .details =
        "Its rows come from clean.windows, with warm-up rounds before the first that is scored. A "
        "round is labelled by the training rows of later rounds, once the period that it predicted "
        "has ended, so the stack reads no test rows. The examples are the candidates of the "
        "customers who bought both in a window and in the period after it. Their inputs are every "
        "signal of each base model, the built-in features and any attributes. An item that is no "
        "candidate has no score, and follows by popularity. The model holds its base models, and "
        "reads the times of a supplied history. In a warm-up round nothing is fitted, and a "
        "simpler model stands in. docs/retail.md has the method.",
    .inputs = PORTS(
        {"rows", "interactions", "each window's rows, with times"},
        {"models", "model", "one or more train stages that read the same rounds", .optional = true,
         .several = true},
        {"users", "users", "a row for each user; every other column is an input", .optional = true},
        {"items", "items", "a row for each item; every other column is an input",
         .optional = true}),
    .outputs = PORTS({"model", "model", "with its base models, learners and dated histories"},
                     {"importance", "table", "each input's share in what was learned"}),
    .check = check,
    .run = run,
    .takes_ranks = takes_ranks,
    .data = &stack_model,
    .sharing = NOT_SHARED("each round learns from the rounds before it"),
};

const filter *train_stack_filter(arena *memory) {
    filter *made = arena_copy(memory, &pattern, sizeof pattern);
    made->options =
        train_options(memory, options, (shared_defaults){.feedback = "auto", .repeats = "true"});
    return made;
}
