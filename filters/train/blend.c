/* train.blend: one model from several, with weights that are given or chosen on held-out rows. */

#include "filters/train/blend.h"

#include "filters/math/codes.h"
#include "filters/models/base.h"
#include "filters/models/blend/choice.h"
#include "filters/train/train.h"
#include "pipes/sharing.h"

#include <math.h>

enum { MOST_JUDGED = 2000 };
static const double lightest = 1e-9;
static const double heaviest = 1e9;

typedef struct {
    text_map weights;
    blend_scale scale;
    double offset;
} settings;

static const option options[] = {
    OPTION_MAP(settings, weights,
               .help = "a weight for each stage in `models`; 1 if it is not named, and 0 leaves "
                       "it out. With `validation`, the search starts from these"),
    OPTION_CHOICE(settings, scale, "rank", .choices = blend_scale_names,
                  .help = "what is averaged: reciprocal ranks, each user's standard scores, or the "
                          "scores as they are"),
    OPTION_REAL(settings, offset, 10, .max = 1e4,
                .help = "rank r counts (offset + 1) / (offset + r); a low offset favours each "
                        "model's first choices, and a high one what they agree on"),
    {0},
};

/* The models of one input. */
typedef struct {
    int count;
    member members[MOST_MEMBERS];
    const model *loaded[MOST_MEMBERS];
} lineup;

static status parse_weight(const char *name, const char *text, double *weight) {
    if (!text_to_real(span_of(text), weight) ||
        !(*weight == 0 || (*weight >= lightest && *weight <= heaviest)))
        return refuse("the weight of '%s' is '%s'; expected 0, or a number from %g to %g", name,
                      text, lightest, heaviest);
    return OK;
}

static status check(const outline *self) {
    const settings *with = train_own_settings(self->settings);
    const port *inputs = self->filter->inputs;
    double weight;
    for (int at = 0; at < with->weights.count; at++)
        TRY(parse_weight(with->weights.keys[at], with->weights.values[at], &weight));
    if (self->sources[port_position(inputs, "trials")] &&
        !self->sources[port_position(inputs, "validation")])
        return refuse("`trials` are for choosing weights, and nothing feeds `validation`");
    return train_check(self);
}

static status read_lineup(stage *self, const char *input, lineup *found) {
    arena *memory = stage_arena(self);
    for (*found = (lineup){0}; stage_has_input(self, input); found->count++) {
        sent_parts sent;
        model *loaded;
        TRY(stage_next_parts(self, input, memory, &sent));
        if (!sent.tree)
            break;
        if (found->count == MOST_MEMBERS)
            return refuse("a blend takes at most %d models", MOST_MEMBERS);
        const char *name =
            sent.name ? sent.name : text_format(memory, "model_%d", found->count + 1);
        TRY_AT(base_open(memory, sent.tree, &loaded), "'%s'", name);
        found->members[found->count] = (member){name, sent.tree, 1};
        found->loaded[found->count] = loaded;
    }
    return OK;
}

static status assign_weights(const text_map *given, lineup *models) {
    const char *names[MOST_MEMBERS + 1] = {0};
    for (int at = 0; at < models->count; at++)
        names[at] = models->members[at].name;
    for (int at = 0; at < given->count; at++) {
        int position = text_position(names, given->keys[at]);
        if (position < 0)
            return refuse_unknown("model in `weights`", given->keys[at], names);
        TRY(parse_weight(names[position], given->values[at], &models->members[position].weight));
    }
    return OK;
}

/* Those of `all` whose place in `models` has a weight, which they take. */
static lineup weighted(const lineup *all, const lineup *models) {
    lineup kept = {0};
    for (int at = 0; at < all->count; at++) {
        if (models->members[at].weight == 0)
            continue;
        kept.members[kept.count] = all->members[at];
        kept.members[kept.count].weight = models->members[at].weight;
        kept.loaded[kept.count++] = all->loaded[at];
    }
    return kept;
}

static status read_members(stage *self, lineup *models, lineup *trials) {
    const settings *with = train_own_settings(stage_settings(self));
    TRY(read_lineup(self, "models", models));
    TRY(read_lineup(self, "trials", trials));
    TRY(assign_weights(&with->weights, models));
    if (trials->count > 0 && trials->count != models->count)
        return refuse("`trials` needs one stage for each of `models`, in the same order");
    *trials = weighted(trials->count > 0 ? trials : models, models);
    *models = weighted(models, models);
    return models->count > 0 ? OK : refuse("every weight is 0");
}

/* Adds the members' ids to `known`, and the feedback of the first that reads values. */
static void take_in(const lineup *models, model *known) {
    SCRATCH(scratch);
    alignment users = {.memory = scratch, .to = known->users, .add = true};
    alignment items = {.memory = scratch, .to = known->items, .add = true};
    for (int at = 0; at < models->count; at++) {
        alignment_update(&users, models->loaded[at]->users);
        alignment_update(&items, models->loaded[at]->items);
        if (known->feedback.kind == FEEDBACK_BINARY)
            known->feedback = models->loaded[at]->feedback;
    }
}

static status require_one_catalogue(const model *shell, const lineup *models) {
    const int32_t *takers = sparse_column_lengths(shell->memory, &shell->taken.seen);
    for (int at = 0; at < models->count; at++) {
        const dictionary *own = models->loaded[at]->items;
        int32_t item = 0;
        while (item < own->count &&
               takers[dictionary_find(shell->items, dictionary_word(own, item))] == 0)
            item++;
        if (item == own->count)
            return refuse("the model '%s' knows none of the items in `rows`",
                          models->members[at].name);
    }
    return OK;
}

static parts *assemble(const model *shell, const settings *with, const lineup *models) {
    parts *tree = parts_new(shell->memory);
    blend_put(model_store(shell, tree), (scaling){with->scale, with->offset}, models->members,
              models->count);
    bool gives_ratings = with->scale == BLEND_NONE && shell->feedback.kind == FEEDBACK_RATING;
    for (int at = 0; at < models->count; at++)
        gives_ratings &= models->loaded[at]->kind->predicts_ratings;
    if (gives_ratings)
        parts_put_number(tree, "predicts_ratings", 1);
    return tree;
}

/* Leaves out the rows that `learner` may have learned from: those whose pair it has seen, unless
 * they are later than all its rows. Gives their number. */
static int64_t drop_learned(const model *learner, const table *given, events *rows) {
    const column *users = table_find(given, "user");
    const column *items = table_find(given, "item");
    int64_t count = 0;
    for (int64_t row = 0; row < rows->count; row++) {
        if (rows->users[row] == NO_CODE || (rows->times && learner->period.last != NO_INTEGER &&
                                            rows->times[row] > learner->period.last))
            continue;
        int32_t user =
            dictionary_find(learner->users, dictionary_word(users->words, users->codes[row]));
        int32_t item =
            dictionary_find(learner->items, dictionary_word(items->words, items->codes[row]));
        if (user != NO_CODE && item != NO_CODE &&
            sparse_find(&learner->taken.seen, user, item) >= 0) {
            rows->users[row] = NO_CODE;
            count++;
        }
    }
    return count;
}

static status read_validation(stage *self, const model *shell, const lineup *trials,
                              validation_part *part) {
    arena *memory = shell->memory;
    table *given;
    events rows;
    TRY(stage_read(self, "validation", &given));
    TRY(events_read(memory, given, shell->feedback.kind, false, &rows));
    int64_t usable = events_used(&rows);
    for (int at = 0; at < trials->count; at++) {
        int64_t learned = drop_learned(trials->loaded[at], given, &rows);
        const char *name = trials->members[at].name;
        if (2 * learned > usable)
            return refuse("the model '%s' learned from these rows, which would flatter it; train "
                          "it without them, or give such a twin of each model as `trials`",
                          name);
        report_rows("skipped", learned, "of validation whose pair '%s' learned from", name);
    }
    codes_translate(rows.users, rows.count, table_find(given, "user")->words, shell->users, false);
    codes_translate(rows.items, rows.count, table_find(given, "item")->words, shell->items, false);
    sparse seen =
        events_merge(memory, &rows, shell->feedback, shell->users->count, shell->items->count);
    sparse liked = histories_from(memory, seen, shell->feedback).liked;
    *part = validation_of(memory, &shell->taken, &liked, MOST_JUDGED, stage_seed(self));
    return part->held.rows > 0 ? OK : refuse("no row is a liked pair of a known user and item");
}

static status choose_weights(stage *self, const model *shell, const lineup *trials,
                             lineup *models) {
    const settings *with = train_own_settings(stage_settings(self));
    model *trial;
    validation_part part;
    TRY(model_load(shell->memory, assemble(shell, with, trials), &trial));
    if (!trial->kind->rank)
        return refuse("weights are chosen by ranking the whole catalogue, and one of these models "
                      "needs candidates; give `weights` in place of `validation`");
    TRY_AT(read_validation(self, shell, trials, &part), "input 'validation'");
    blend_choose(trial, &part, models->members, models->count);
    return OK;
}

static void report_shares(arena *memory, const lineup *models) {
    const char *shares[MOST_MEMBERS + 1] = {0};
    double total = 0;
    for (int at = 0; at < models->count; at++)
        total += models->members[at].weight;
    for (int at = 0; at < models->count; at++)
        shares[at] = text_format(memory, "%s %.3g", models->members[at].name,
                                 models->members[at].weight / total);
    report_note("blended %s", text_join(memory, shares, ", "));
}

static status run(stage *self) {
    const settings *with = train_own_settings(stage_settings(self));
    arena *memory = stage_arena(self);
    lineup models;
    lineup trials;
    model shell;
    model *whole;
    TRY(read_members(self, &models, &trials));
    model known = {.users = dictionary_new(memory, "user"),
                   .items = dictionary_new(memory, "item")};
    take_in(&models, &known);
    take_in(&trials, &known);
    TRY(train_read_knowing(self, &known, &shell));
    TRY(require_one_catalogue(&shell, &models));
    if (stage_has_input(self, "validation") && stage_round(self)->role != ROUND_WARM_UP)
        TRY(choose_weights(self, &shell, &trials, &models));
    report_shares(memory, &models);
    const parts *tree = assemble(&shell, with, &models);
    TRY(model_load(memory, tree, &whole)); /* so that members that clash fail here */
    return stage_emit_parts(self, "model", tree);
}

static const filter pattern = {
    .name = "train.blend",
    .summary = "Join several models into one, by a weighted mean of their scores",
    .details =
        "The model holds its members, knows every user and item that any of them does, and reads "
        "the profiles that they read. A member with nothing to say to a user is left out of that "
        "user's mean. If a member needs candidates, so does the blend. With `validation` the "
        "weights are chosen for NDCG@20 on those rows, and a model that learned from them is "
        "refused. With `feedback: auto` it reads rows as the first member that uses their values "
        "does. docs/models.md has the formulas.",
    .inputs = PORTS(
        {"rows", "interactions", "what the models learned from: the histories, and popularity"},
        {"models", "model", "one or more train stages or saved models", .several = true},
        {"validation", "interactions", "held-out rows to choose the weights on", .optional = true},
        {"trials", "model",
         "where `models` learned from the validation rows too: the same models, in the same order, "
         "trained without them",
         .optional = true, .several = true}),
    .outputs = PORTS({"model", "model", "with its members"}),
    .check = check,
    .run = run,
    .data = &blend_model,
    .sharing = SHARED_BY_ROUND(),
};

const filter *train_blend_filter(arena *memory) {
    filter *made = arena_copy(memory, &pattern, sizeof pattern);
    made->options = train_options(memory, options, (shared_defaults){.feedback = "auto"});
    return made;
}
