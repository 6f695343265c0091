/* train.<model>: number the users and items, merge the rows, and let the kind fit them. */

#include "filters/train/train.h"

#include "filters/models/blend/blend.h"
#include "filters/models/joined.h"
#include "filters/models/meaning.h"
#include "filters/models/stack/stack.h"
#include "filters/train/blend.h"
#include "filters/train/extent.h"
#include "filters/train/overlap.h"
#include "filters/train/stack.h"
#include "pipes/sharing.h"

#include <math.h>
#include <stdalign.h>

/* The kind's own settings follow these in memory. */
typedef struct {
    alignas(max_align_t) feedback_kind feedback;
    double relevant_from;
    bool repeats;
    bool shared_items;
} settings;

static const feedback open_feedback = {FEEDBACK_AUTO, NAN};

static const option shared_options[] = {
    OPTION_CHOICE(settings, feedback, "binary", .choices = feedback_names,
                  .help = "what a row means: binary (taken), count (summed, then damped), rows "
                          "(a count of 1 each), rating (liked or not), or auto (as the columns and "
                          "values suggest)"),
    OPTION_REAL(settings, relevant_from, UNSET, .min = -INFINITY,
                .help = "lowest rating that counts as liked; unset means the middle of the scale"),
    OPTION_FLAG(settings, repeats, false, .help = "let users be offered items they already have"),
};

static const option source_option =
    OPTION_FLAG(settings, shared_items, false,
                .help = "an item id names the same thing in `source` as in `rows`");

static bool needs_ratings(const model_kind *kind) {
    return kind->predicts_ratings || kind->reads_grades;
}

status train_check(const outline *self) {
    const settings *with = self->settings;
    const model_kind *kind = self->filter->data;
    if (kind->check)
        TRY(kind->check(train_own_settings(with)));
    if (with->feedback == FEEDBACK_RATING || with->feedback == FEEDBACK_AUTO)
        return OK;
    if (kind->predicts_ratings)
        return refuse("%s predicts ratings, so its feedback cannot be %s", kind->name,
                      feedback_names[with->feedback]);
    if (kind->reads_grades)
        return refuse("%s learns from ratings, so its feedback cannot be %s", kind->name,
                      feedback_names[with->feedback]);
    return feedback_check((feedback){with->feedback, with->relevant_from});
}

/* Gives the ids in use and any in `also`, in order, and changes the codes to match. */
static dictionary *renumber(arena *memory, dictionary *words, const dictionary *also,
                            int32_t *codes, int64_t count) {
    SCRATCH(scratch);
    bool *used = NEW(scratch, bool, words->count + (also ? also->count : 0));
    for (int64_t row = 0; row < count; row++)
        if (codes[row] != NO_CODE)
            used[codes[row]] = true;
    for (int32_t code = 0; also && code < also->count; code++)
        used[dictionary_add(words, dictionary_word(also, code))] = true;
    dictionary *ids = dictionary_new(memory, words->space);
    const int32_t *order = dictionary_order(scratch, words);
    int32_t *renamed = NEW(scratch, int32_t, words->count);
    for (int32_t at = 0; at < words->count; at++)
        if (used[order[at]])
            renamed[order[at]] = dictionary_append(ids, dictionary_word(words, order[at]));
    for (int64_t row = 0; row < count; row++)
        if (codes[row] != NO_CODE)
            codes[row] = renamed[codes[row]];
    return ids;
}

static void report_reading(const model *shell, const events *rows) {
    const sparse *seen = &shell->taken.seen;
    int64_t pairs = sparse_entries(seen);
    int64_t merged = events_used(rows) - pairs;

    const char *rule = "a pair counts once";
    if (shell->feedback.kind == FEEDBACK_BINARY) {
        report_note("read every row as one interaction, whatever its value");
    } else if (feedback_counts(shell->feedback.kind)) {
        report_note("read %s, damped as log2(1 + total)",
                    rows->values ? "values as counts" : "each row as a count of 1");
        rule = "counts add up";
    } else {
        int64_t low = pairs - sparse_entries(&shell->taken.liked);
        if (shell->kind->reads_grades)
            report_note("read values as grades: the lowest does not suit, and the highest does");
        else if (shell->kind->predicts_ratings)
            report_note("read values as ratings to predict");
        else
            report_note("read values as ratings: %g or more is liked; %s lower ones are only seen",
                        shell->feedback.relevant_from, text_count(low).text);
        rule = rows->times ? "the latest rating stands" : "the highest rating stands";
    }
    report_rows("merged", merged, "with another of the same user and item: %s", rule);
    int32_t active = 0;
    for (int32_t user = 0; user < seen->rows; user++)
        active += sparse_length(seen, user) > 0;
    if (active < seen->rows)
        report_note("%s of %s users have no interactions", text_count(seen->rows - active).text,
                    text_count(seen->rows).text);
    if (pairs == active && !shell->kind->reads_grades)
        report_note("no user has a second item, so only popularity can be learned; "
                    "is the user column a row number, an order number or a time?");
    report_fact("feedback", "%s", feedback_names[shell->feedback.kind]);
    report_fact("users", "%d", shell->users->count);
    report_fact("items", "%d", shell->items->count);
    report_fact("liked_pairs", "%lld", (long long)sparse_entries(&shell->taken.liked));
    if (shell->feedback.kind == FEEDBACK_RATING)
        report_fact("relevant_from", "%.17g", shell->feedback.relevant_from);
    report_fact("repeat_share", "%.3f", (double)events_repeated_pairs(rows, seen) / (double)pairs);
}

/* Any ids that the shell has already are kept, beside those of the rows. */
static status number_rows(model *shell, const table *given, const settings *with, arena *scratch,
                          events *used) {
    feedback *meaning = &shell->feedback;
    events rows;
    bool rated_only = needs_ratings(shell->kind);
    *meaning =
        feedback_settle(given, (feedback){.kind = rated_only ? FEEDBACK_RATING : with->feedback,
                                          .relevant_from = with->relevant_from});
    if (meaning->kind == FEEDBACK_RATING && !table_find(given, "rating"))
        return refuse("%s needs a rating column, and the rows have none",
                      rated_only ? shell->kind->name : "feedback: rating");
    TRY(events_read(scratch, given, meaning->kind, rated_only, &rows));

    arena *memory = shell->memory;
    shell->users =
        renumber(memory, table_find(given, "user")->words, shell->users, rows.users, rows.count);
    shell->items =
        renumber(memory, table_find(given, "item")->words, shell->items, rows.items, rows.count);
    if (events_used(&rows) == 0)
        return refuse("there are no usable rows to train on");
    sparse seen = events_merge(memory, &rows, *meaning, shell->users->count, shell->items->count);
    histories taken = histories_from(memory, seen, *meaning);
    if (sparse_entries(&taken.liked) == 0 && !rated_only)
        return refuse("no rating reaches relevant_from (%g), so there is nothing to learn from",
                      meaning->relevant_from);
    shell->taken = taken;
    *used = rows;
    return OK;
}

static status read_rows(model *shell, const table *given, const settings *with, arena *scratch,
                        events *used) {
    TRY(number_rows(shell, given, with, scratch, used));
    shell->unrecorded =
        unrecorded_find(shell->memory, given, used, shell->feedback, &shell->taken.seen);
    shell->period = events_period(used);
    report_reading(shell, used);
    extent_report(given, used, shell->period);
    return OK;
}

static void free_rows(const table *rows) {
    for (int at = 0; at < rows->width; at++)
        arena_free(rows->columns[at]->data); /* the fit needs only the shell */
}

/* The ranking model that needs least memory with its defaults, or popular if none would fit. */
static const char *lighter_kind(const training *data) {
    SCRATCH(scratch);
    const char *lightest = "popular";
    double least = (double)memory_available();
    for (const model_kind *const *each = model_kinds(); *each; each++) {
        void *defaults;
        if (!(*each)->bytes || needs_ratings(*each) || (*each)->reads_source ||
            options_read(scratch, (*each)->options, NULL, &defaults, NULL) != OK)
            continue;
        double bytes = (*each)->bytes(data, defaults);
        if (bytes < least) {
            lightest = (*each)->name;
            least = bytes;
        }
    }
    return lightest;
}

static status require_room(const model_kind *kind, const training *data, const void *own) {
    const char *what = text_format(data->memory, "%s on %s users and %s items", kind->name,
                                   text_count(data->taken.seen.rows).text,
                                   text_count(data->taken.seen.columns).text);
    if (!kind->bytes || memory_require(kind->bytes(data, own), what) == OK)
        return OK;
    const char *shortage = text_format(data->memory, "%s", error_message());
    return refuse("%s; %s would fit, with its defaults", shortage, lighter_kind(data));
}

static model empty_shell(stage *self, arena *memory) {
    const settings *with = stage_settings(self);
    return (model){.memory = memory, .kind = stage_filter(self)->data, .repeats = with->repeats};
}

status train_read_events(stage *self, const table *rows, arena *memory, model *shell,
                         arena *scratch, events *used) {
    *shell = empty_shell(self, memory);
    return read_rows(shell, rows, stage_settings(self), scratch, used);
}

status train_read(stage *self, model *shell) {
    return train_read_knowing(self, &(model){.feedback = open_feedback}, shell);
}

/* `kept` gets the rows if the kind reads them; otherwise they are freed. */
static status read_knowing(stage *self, const model *known, model *shell, const table **kept) {
    SCRATCH(scratch);
    events used;
    table *rows;
    TRY(stage_read(self, "rows", &rows));
    *shell = empty_shell(self, stage_arena(self));
    shell->users = known->users;
    shell->items = known->items;
    settings with = *(const settings *)stage_settings(self);
    if (with.feedback == FEEDBACK_AUTO && isnan(with.relevant_from)) {
        with.feedback = known->feedback.kind;
        with.relevant_from = known->feedback.relevant_from;
    }
    TRY(read_rows(shell, rows, &with, scratch, &used));
    if (shell->kind->reads_rows)
        *kept = rows;
    else
        free_rows(rows);
    return OK;
}

status train_read_knowing(stage *self, const model *known, model *shell) {
    const table *unused;
    return read_knowing(self, known, shell, &unused);
}

static status read_source(stage *self, model *shell) {
    SCRATCH(scratch);
    const settings *with = stage_settings(self);
    model other = {.memory = shell->memory, .kind = shell->kind};
    events used;
    table *rows;
    TRY(stage_read(self, "source", &rows));
    TRY_AT(number_rows(&other, rows, with, scratch, &used), "the source domain (input 'source')");
    free_rows(rows);
    model_set_source(shell, &other, with->shared_items);
    overlap_report(shell);
    return OK;
}

const void *train_own_settings(const void *all) {
    return (const settings *)all + 1;
}

static status read_own_inputs(stage *self, const model_kind *kind, training *data) {
    for (int at = 0; at < port_count(kind->inputs); at++) {
        table *rows = NULL;
        parts *tree = NULL;
        const port *input = &kind->inputs[at];
        if (!stage_has_input(self, input->name))
            continue;
        TRY(same(input->type, "model") ? stage_read_parts(self, input->name, &tree)
                                       : stage_read(self, input->name, &rows));
        data->given[at] = rows;
        data->earlier = tree ? tree : data->earlier;
    }
    return OK;
}

/* Everyone whom the kind's own inputs of one type name in the column `key`. */
static dictionary *described_ids(const model_kind *kind, const training *data, const char *type,
                                 const char *key) {
    dictionary *ids = dictionary_new(data->memory, key);
    alignment across = {.memory = data->memory, .to = ids, .add = true};
    for (int at = 0; kind->knows_described && at < port_count(kind->inputs); at++)
        if (data->given[at] && same(kind->inputs[at].type, type))
            alignment_update(&across, table_find(data->given[at], key)->words);
    return ids;
}

static bool has_source(const model_kind *kind) {
    return kind->reads_source || joinable(kind);
}

static status read_shell(stage *self, training *data, model *shell) {
    const model_kind *kind = stage_filter(self)->data;
    model known = {.users = described_ids(kind, data, "users", "user"), .feedback = open_feedback};
    if (!kind->needs_taken_items)
        known.items = described_ids(kind, data, "items", "item");
    status read = read_knowing(self, &known, shell, &data->rows);
    if (!has_source(kind) || !stage_has_input(self, "source"))
        return read;
    TRY_AT(read, "the target domain (input 'rows')");
    return read_source(self, shell);
}

static status run(stage *self) {
    const void *own = train_own_settings(stage_settings(self));
    const model_kind *kind = stage_filter(self)->data;
    training data = {.memory = stage_arena(self),
                     .seed = stage_seed(self),
                     .lasting = stage_lasting_arena(self),
                     .kept = stage_state(self, sizeof(void *))};
    model shell;
    if (kind->knows_described)
        TRY(read_own_inputs(self, kind, &data));
    TRY(read_shell(self, &data, &shell));
    if (!kind->knows_described) /* by now the rows have made room */
        TRY(read_own_inputs(self, kind, &data));
    model fitted = shell;
    bool joins = shell.source && !kind->reads_source;
    if (joins)
        TRY(joined_prepare(&shell, &fitted));
    data.taken = fitted.taken;
    data.users = fitted.users;
    data.items = fitted.items;
    data.source = fitted.source;
    TRY(require_room(kind, &data, own));
    parts *tree = parts_new(shell.memory);
    parts *weights = joins ? joined_store(&shell, &fitted, tree) : model_store(&shell, tree);
    if (kind->fit)
        TRY(kind->fit(&data, own, weights));
    return stage_emit_parts(self, "model", tree);
}

const option *train_options(arena *memory, const option *own, shared_defaults defaults) {
    option *all = NULL;
    int count = 0;
    size_t size = sizeof(settings) + (own ? own->settings_size : 0);
    for (const option *each = own; each && each->name; each++) {
        PUSH(memory, all, count) = *each;
        all[count - 1].offset += sizeof(settings);
    }
    for (int at = 0; at < COUNT_OF(shared_options); at++) {
        PUSH(memory, all, count) = shared_options[at];
        if (defaults.feedback && same(shared_options[at].name, "feedback"))
            all[count - 1].fallback = defaults.feedback;
        if (defaults.repeats && same(shared_options[at].name, "repeats"))
            all[count - 1].fallback = defaults.repeats;
    }
    if (defaults.has_source)
        PUSH(memory, all, count) = source_option;
    for (int at = 0; at < count; at++)
        all[at].settings_size = size;
    PUSH(memory, all, count) = (option){0};
    return all;
}

static const filter pattern = {
    .inputs = PORTS({"rows", "interactions", "what to learn from"}),
    .outputs = PORTS({"model", "model", "with each user's history and each item's popularity"}),
    .check = train_check,
    .run = run,
    .sharing = SHARED_BY_ROUND(),
};

static const port *joined_inputs(arena *memory, const model_kind *kind) {
    port *all = NEW(memory, port, port_count(kind->inputs) + 3);
    int count = 0;
    all[count++] = pattern.inputs[0];
    if (kind->reads_source)
        all[count++] = (port){"source", "interactions", "what people took in another catalogue"};
    else if (joinable(kind))
        all[count++] = (port){"source", "interactions",
                              "another catalogue to learn from, whose items are never listed",
                              .optional = true};
    for (int at = 0; at < port_count(kind->inputs); at++)
        all[count++] = kind->inputs[at];
    return all;
}

filter *train_filter(arena *memory, const model_kind *kind) {
    filter *made = arena_copy(memory, &pattern, sizeof pattern);
    made->name = text_format(memory, "train.%s", kind->name);
    made->summary = kind->summary;
    made->details = kind->details;
    made->inputs = joined_inputs(memory, kind);
    shared_defaults defaults = {.feedback = needs_ratings(kind) ? "rating" : NULL,
                                .has_source = has_source(kind)};
    made->options = train_options(memory, kind->options, defaults);
    made->data = kind;
    return made;
}

const filter *const *train_filters(void) {
    static arena *memory;
    static const filter **all;
    if (all)
        return all;
    memory = arena_new(NULL);
    int count = 0;
    for (const model_kind *const *each = model_kinds(); *each; each++)
        PUSH(memory, all, count) = train_filter(memory, *each);
    PUSH(memory, all, count) = train_stack_filter(memory);
    PUSH(memory, all, count) = train_blend_filter(memory);
    PUSH(memory, all, count) = NULL;
    return all;
}

const model_kind *train_kind_feeding(const outline *self, const char *input) {
    const outline *source = self->sources[port_position(self->filter->inputs, input)];
    if (source && source->filter->data == &blend_model) {
        /* A blend does no more than its first member, which is all that the plan shows. */
        const model_kind *first = train_kind_feeding(source, "models");
        if (!first || first->predicts_ratings)
            return NULL;
        return first->rank ? &blend_model : first;
    }
    bool trains = source && (source->filter->run == run || source->filter->data == &stack_model);
    return trains ? source->filter->data : NULL;
}
