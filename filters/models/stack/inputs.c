/* The stored form, within a stack's weights:
 *
 *   candidates               i8 [3]: from each model, own and popular
 *   cutoff                   i8: when the window ends
 *   diaries/, habits/        the window's dated histories and features, unless it needs neither
 *   bases/<back>/<position>/ name, reads and model/ */

#include "filters/models/stack/inputs.h"

#include "filters/models/base.h"
#include "filters/models/supplied.h"

#include <sys/param.h>

struct stack_inputs {
    const model *shell;
    candidate_counts counts;
    int64_t cutoff;
    diaries taken;
    const habits *habits; /* NULL if it has only base models */
    base *bases;          /* [base_count], the latest window's first */
    int base_count;
    int latest_count;
    text_list names;
};

void inputs_keep_purchases(events *rows, feedback meaning) {
    if (meaning.kind != FEEDBACK_RATING || !rows->values)
        return;
    for (int64_t row = 0; row < rows->count; row++)
        if ((float)rows->values[row] < (float)meaning.relevant_from)
            rows->users[row] = rows->items[row] = NO_CODE;
    rows->values = NULL;
}

status inputs_put_window(parts *weights, candidate_counts counts, const habit_window *window) {
    *(candidate_counts *)parts_add(weights, "candidates", ELEMENT_I64, SHAPE(3)) = counts;
    *(int64_t *)parts_add(weights, "cutoff", ELEMENT_I64, (shape){0}) = window->cutoff;
    if (!window->taken)
        return OK;
    diaries_put(weights, "diaries", window->taken);
    return habits_fit(window, parts_child(weights, "habits"));
}

parts *inputs_base_branch(const parts *weights, int back, int position) {
    SCRATCH(scratch);
    return parts_child(weights, text_format(scratch, "bases/%d/%d", back, position));
}

static status load_window(arena *memory, stack_inputs *self, const parts *weights) {
    const tensor *counts;
    const tensor *cutoff;
    TRY(parts_get(weights, "candidates", ELEMENT_I64, SHAPE(3), &counts));
    TRY(parts_get(weights, "cutoff", ELEMENT_I64, (shape){0}, &cutoff));
    for (int at = 0; at < 3; at++)
        if (((const uint64_t *)counts->data)[at] > MOST_CANDIDATES)
            return refuse("the part 'candidates' holds something other than counts");
    self->counts = *(const candidate_counts *)counts->data;
    self->cutoff = *(const int64_t *)cutoff->data;
    if (self->shell->period.first == NO_INTEGER || self->cutoff <= self->shell->period.first)
        return refuse("its window does not start before its cut-off");
    if (!parts_has(weights, "habits"))
        return OK;
    int32_t users = self->shell->users->count;
    int32_t items = self->shell->items->count;
    TRY(diaries_get(weights, "diaries", users, items, &self->taken));
    return habits_load(memory, parts_child(weights, "habits"), users, items, &self->habits);
}

static void name_signals(arena *memory, text_list *names, const base *source, int back) {
    text_list signals = source->model->signals;
    const char *age = back ? text_format(memory, "[-%d]", back) : "";
    for (int at = 0; at < signals.count; at++)
        PUSH(memory, names->values, names->count) =
            same(signals.values[at], "score")
                ? text_format(memory, "%s%s", source->name, age)
                : text_format(memory, "%s.%s%s", source->name, signals.values[at], age);
}

static status load_bases(arena *memory, stack_inputs *self, const parts *weights) {
    for (int back = 0; back < MOST_WINDOWS && self->base_count >= back; back++) {
        for (int position = 0; position < MOST_BASE_MODELS; position++) {
            const parts *branch = inputs_base_branch(weights, back, position);
            if (!parts_has(branch, "name"))
                break;
            base *added = &PUSH(memory, self->bases, self->base_count);
            TRY(base_load(memory, self->shell, branch, added));
            name_signals(memory, &self->names, added, back);
            self->latest_count += back == 0;
        }
    }
    return OK;
}

status inputs_load(arena *memory, const model *shell, const parts *weights,
                   const stack_inputs **loaded) {
    stack_inputs *self = NEW(memory, stack_inputs, 1);
    self->shell = shell;
    supplied_prepare(shell);
    TRY(load_window(memory, self, weights));
    TRY(load_bases(memory, self, weights));
    text_list built_in = self->habits ? habits_names(self->habits) : (text_list){0};
    for (int at = 0; at < built_in.count; at++)
        PUSH(memory, self->names.values, self->names.count) = built_in.values[at];
    if (self->names.count == 0)
        return refuse("it has no inputs");
    int ended = self->names.count;
    PUSH(memory, self->names.values, ended) = NULL;
    *loaded = self;
    return OK;
}

text_list inputs_names(const stack_inputs *self) {
    return self->names;
}

const table *inputs_profile(const stack_inputs *self) {
    return self->habits ? habits_profile(self->habits) : NULL;
}

bool inputs_are_slow(const stack_inputs *self) {
    for (int at = 0; at < self->base_count; at++)
        if (self->bases[at].model->slow)
            return true;
    return false;
}

const diaries *inputs_diaries(const stack_inputs *self) {
    return self->habits ? &self->taken : NULL;
}

/* What is undated, or later than the window, counts as bought on its last day. */
static diaries supplied_diaries(const stack_inputs *self, const queries *asked) {
    events rows =
        supplied_events(asked, self->shell, (period){self->shell->period.first, INT64_MAX});
    inputs_keep_purchases(&rows, self->shell->feedback);
    int64_t *times = NEW(asked->memory, int64_t, rows.count);
    for (int64_t row = 0; row < rows.count; row++) {
        bool dated = rows.times && rows.times[row] != NO_INTEGER;
        times[row] = MIN(dated ? rows.times[row] : INT64_MAX, self->cutoff - 1);
    }
    rows.times = times;
    return diaries_from(asked->memory, &rows, asked->count);
}

/* [asked->count]; `taken` is NULL for a query about whom nothing is known. */
static const shopper *shoppers_of(const stack_inputs *self, const queries *asked) {
    shopper *all = NEW(asked->memory, shopper, asked->count);
    diaries *given = NEW(asked->memory, diaries, 1);
    if (asked->supplied.rows)
        *given = supplied_diaries(self, asked);
    else if (asked->profiles)
        *given = diaries_from(asked->memory, &(events){0}, asked->count);
    for (int32_t query = 0; query < asked->count; query++) {
        int32_t user = asked->users[query];
        if (supplied_with(asked, query))
            all[query] = (shopper){given, query, supplied_user(asked, query, self->shell)};
        else if (user != NO_CODE)
            all[query] = (shopper){&self->taken, user, user};
        else if (queries_have_profile(asked, query))
            all[query] = (shopper){given, query, NO_CODE};
        if (queries_have_profile(asked, query))
            all[query].profile = table_view(asked->memory, asked->profiles, query, 1);
        all[query].cutoff = self->cutoff;
    }
    return all;
}

/* Appends the marked items as the query's row, and clears the marks. wanted: [items] */
static void take_marked(sparse *chosen, int32_t query, uint8_t *wanted) {
    int64_t count = chosen->starts[query];
    const uint8_t *end = wanted + chosen->columns;
    for (uint8_t *at = wanted; (at = memchr(at, 1, (size_t)(end - at))); *at++ = 0)
        chosen->indices[count++] = (int32_t)(at - wanted);
    chosen->starts[query + 1] = count;
}

static void mark_proposed(const base *source, const sparse *proposed, int32_t query,
                          uint8_t *wanted) {
    FOR_ENTRIES (at, proposed, query) {
        int32_t item = source->items[proposed->indices[at]];
        if (item != NO_CODE)
            wanted[item] = 1;
    }
}

sparse inputs_candidates(const stack_inputs *self, const queries *asked) {
    SCRATCH(scratch);
    queries local = *asked;
    local.memory = scratch;
    candidate_counts counts = self->counts;
    sparse proposed[MOST_BASE_MODELS] = {0};
    for (int at = 0; at < self->latest_count; at++)
        if (counts.from_models > 0 && self->bases[at].model->kind->rank)
            proposed[at] = base_propose(&self->bases[at], &local, (int32_t)counts.from_models);
    const shopper *shoppers = self->habits ? shoppers_of(self, &local) : NULL;

    int32_t items = self->shell->items->count;
    int64_t most =
        MIN(items, counts.from_models * self->latest_count + counts.own + counts.popular);
    sparse chosen = sparse_new(asked->memory, local.count, items, most * local.count, false);
    uint8_t *wanted = NEW(scratch, uint8_t, items);
    arena *brief = arena_new(scratch);
    for (int32_t query = 0; query < local.count; query++) {
        for (int at = 0; at < self->latest_count; at++)
            if (proposed[at].starts)
                mark_proposed(&self->bases[at], &proposed[at], query, wanted);
        if (shoppers && shoppers[query].taken)
            habits_propose(self->habits, brief, shoppers[query], (int32_t)counts.own,
                           (int32_t)counts.popular, wanted);
        if (!self->shell->repeats)
            FOR_ENTRIES (at, &local.taken.seen, query)
                wanted[local.taken.seen.indices[at]] = 0;
        take_marked(&chosen, query, wanted);
        arena_clear(brief);
    }
    return chosen;
}

void inputs_describe(const stack_inputs *self, const queries *asked, const sparse *pairs,
                     float *values) {
    int64_t stride = self->names.count;
    for (int at = 0; at < self->base_count; at++) {
        base_describe(&self->bases[at], asked, pairs, values, stride);
        values += self->bases[at].model->signals.count;
    }
    if (!self->habits)
        return;
    SCRATCH(scratch);
    queries local = *asked;
    local.memory = scratch;
    const shopper *shoppers = shoppers_of(self, &local);
    arena *brief = arena_new(scratch);
    for (int32_t query = 0; query < local.count; query++) {
        int64_t first = pairs->starts[query];
        if (shoppers[query].taken && sparse_length(pairs, query) > 0)
            habits_describe(self->habits, brief, shoppers[query], pairs->indices + first,
                            sparse_length(pairs, query), values + first * stride, stride);
        arena_clear(brief);
    }
}
