/* train.<model>: number the users and items, merge the rows, and let the kind fit them. */

#include "filters/train/train.h"

#include "filters/models/blend/blend.h"
#include "filters/models/cross/joined.h"
#include "filters/models/stack/stack.h"
#include "filters/train/blend.h"
#include "filters/train/stack.h"
#include "pipes/ranks.h"
#include "pipes/sharing.h"

#include <math.h>

/* The ranking model that needs least memory with its defaults, or popular if none would fit. */
static const char *lighter_kind(const training *data) {
    SCRATCH(scratch);
    const char *lightest = "popular";
    double least = (double)memory_available();
    for (const model_kind *const *each = model_kinds(); *each; each++) {
        void *defaults;
        if (!(*each)->bytes || kind_needs_ratings(*each) || (*each)->reads_source ||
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
    model known = {.users = described_ids(kind, data, "users", "user"),
                   .feedback = {FEEDBACK_AUTO, NAN}};
    if (!kind->needs_taken_items)
        known.items = described_ids(kind, data, "items", "item");
    status read = train_read_keeping(self, &known, shell, &data->rows);
    if (!has_source(kind) || !stage_has_input(self, "source"))
        return read;
    TRY_AT(read, "the target domain (input 'rows')");
    return train_read_source(self, shell);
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
    data.holders = fitted.holders;
    data.users = fitted.users;
    data.items = fitted.items;
    data.source = fitted.source;
    TRY(require_room(kind, &data, own));
    parts *weights = parts_new(shell.memory);
    if (kind->fit)
        TRY(kind->fit(&data, own, weights));
    /* Only now, when the fit has made room, does the lead gather any ranks' histories. */
    parts *tree = parts_new(shell.memory);
    parts_put_all(joins ? joined_store(&shell, &fitted, tree) : model_store(&shell, tree), weights);
    return stage_emit_parts(self, "model", tree);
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
    shared_defaults defaults = {.feedback = kind_needs_ratings(kind) ? "rating" : NULL,
                                .has_source = has_source(kind)};
    made->options = train_options(memory, kind->options, defaults);
    made->data = kind;
    made->takes_ranks = kind->divides == DIVIDES_NOTHING ? NULL : ranks_always;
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
