/* The weights hold the inner model, whole, as `model/`. Its items are "1:" and a target's id, then
 * "2:" and a source's, so the target's items have the same numbers in both models. A shared item
 * has one column, in which the target's value stands before the source's. */

#include "filters/models/cross/joined.h"

#include "filters/math/codes.h"
#include "filters/math/components.h"
#include "filters/models/answer.h"

#include <math.h>

extern const model_kind joined_model;

typedef struct {
    const model *inner;
    const int32_t *user_of;   /* [the target's users]: the inner model's number */
    const int32_t *column_of; /* [the source's items]: likewise */
    const uint8_t *foreign;   /* [the inner model's items]: 1 for those of the source */
    const bool *linked; /* [the source's items]: whether a chain of likes leads to the target */
} state;

/* [the source's items] */
static int32_t *place_columns(arena *memory, const model *outer, int32_t *columns) {
    const source_domain *source = outer->source;
    int32_t *column_of = codes_in(memory, source->items, outer->items);
    *columns = outer->items->count;
    for (int32_t item = 0; item < source->items->count; item++)
        if (!source->shared_items || column_of[item] == NO_CODE)
            column_of[item] = (*columns)++;
    return column_of;
}

/* Row by row. The source's ratings are shifted, so that the same ones count as liked. */
static sparse side_by_side(arena *memory, const model *outer, const int32_t *column_of,
                           int32_t columns, const sparse *own, const sparse *other) {
    SCRATCH(scratch);
    int64_t room = sparse_entries(own) + sparse_entries(other);
    int32_t *row_of = NEW(scratch, int32_t, room);
    int32_t *item_of = NEW(scratch, int32_t, room);
    float *values = NEW(scratch, float, room);
    double shift = outer->feedback.relevant_from - outer->source->feedback.relevant_from;
    int64_t count = 0;
    for (int32_t row = 0; row < own->rows; row++) {
        FOR_ENTRIES (at, other, row) {
            row_of[count] = row;
            item_of[count] = column_of[other->indices[at]];
            values[count++] = (float)(sparse_value(other, at) + shift);
        }
        FOR_ENTRIES (at, own, row) {
            row_of[count] = row;
            item_of[count] = own->indices[at];
            values[count++] = sparse_value(own, at);
        }
    }
    sparse both = sparse_from_cells(memory, own->rows, columns, row_of, item_of, count);
    if (outer->feedback.kind == FEEDBACK_BINARY)
        return both;
    both.values = NEW(memory, float, sparse_entries(&both));
    for (int64_t at = 0; at < count; at++)
        both.values[sparse_find(&both, row_of[at], item_of[at])] = values[at];
    return both;
}

static void add_marked(dictionary *ids, const char *mark, span id) {
    SCRATCH(scratch);
    size_t start = strlen(mark);
    char *text = NEW(scratch, char, start + id.length);
    memcpy(text, mark, start); // NOLINT(bugprone-not-null-terminated-result)
    memcpy(text + start, id.start, id.length);
    dictionary_append(ids, (span){text, start + id.length});
}

static dictionary *all_items(const model *outer, const int32_t *column_of) {
    dictionary *ids = dictionary_new(outer->memory, "");
    for (int32_t item = 0; item < outer->items->count; item++)
        add_marked(ids, "1:", dictionary_word(outer->items, item));
    for (int32_t item = 0; item < outer->source->items->count; item++)
        if (column_of[item] >= outer->items->count)
            add_marked(ids, "2:", dictionary_word(outer->source->items, item));
    return ids;
}

static dictionary *all_users(const model *outer) {
    SCRATCH(scratch);
    dictionary *named = dictionary_new(scratch, outer->users->space);
    alignment across = {.memory = scratch, .to = named, .add = true};
    alignment_update(&across, outer->users);
    alignment_update(&across, outer->source->users);
    return ids_in_order(outer->memory, named);
}

static status require_one_feedback(const model *outer) {
    if (outer->feedback.kind == outer->source->feedback.kind)
        return OK;
    return refuse("the target's values read as %s and the source's as %s, so they cannot be "
                  "joined; set `feedback`",
                  feedback_names[outer->feedback.kind],
                  feedback_names[outer->source->feedback.kind]);
}

status joined_prepare(model *outer, model *inner) {
    SCRATCH(scratch);
    TRY(require_one_feedback(outer));
    const source_domain *source = outer->source;
    int32_t columns;
    const int32_t *column_of = place_columns(scratch, outer, &columns);
    dictionary *users = all_users(outer);
    sparse own = sparse_take(scratch, &outer->taken.seen, codes_in(scratch, users, outer->users),
                             users->count);
    sparse other = sparse_take(scratch, &source->taken.seen,
                               codes_in(scratch, users, source->users), users->count);
    sparse seen = side_by_side(outer->memory, outer, column_of, columns, &own, &other);
    *inner = (model){.memory = outer->memory,
                     .kind = outer->kind,
                     .users = users,
                     .items = all_items(outer, column_of),
                     .feedback = outer->feedback,
                     .repeats = outer->repeats,
                     .taken = histories_from(outer->memory, seen, outer->feedback),
                     .holders = outer->holders,
                     .period = outer->period};
    outer->kind = &joined_model;
    return OK;
}

parts *joined_store(const model *outer, const model *inner, parts *tree) {
    parts *weights = model_store(outer, tree);
    if (inner->kind->predicts_ratings)
        parts_put_number(tree, "predicts_ratings", 1);
    return model_store(inner, parts_child(weights, "model"));
}

/* The inner model, with the outer one's choice of signal. */
static model chosen(const model *self) {
    model inner = *((const state *)self->state)->inner;
    inner.signal = self->signal;
    return inner;
}

static queries inner_queries(const model *self, const queries *asked) {
    const state *loaded = self->state;
    arena *memory = asked->memory;
    int32_t *users = NEW(memory, int32_t, asked->count);
    for (int32_t query = 0; query < asked->count; query++)
        users[query] =
            asked->users[query] == NO_CODE ? NO_CODE : loaded->user_of[asked->users[query]];
    sparse other =
        asked->source ? asked->source->seen : sparse_new(memory, asked->count, 0, 0, false);
    sparse seen = side_by_side(memory, self, loaded->column_of, loaded->inner->items->count,
                               &asked->taken.seen, &other);
    return (queries){memory, asked->count, users, histories_from(memory, seen, self->feedback)};
}

/* Makes the lists turn the source's items away too. */
static void deny_source(const model *self, arena *memory, shortlist *lists, int32_t count) {
    const state *loaded = self->state;
    const uint8_t *given = NULL;
    const uint8_t *widened = loaded->foreign;
    for (int32_t at = 0; at < count; at++) {
        if (lists[at].denied && lists[at].denied != given) {
            given = lists[at].denied;
            uint8_t *marks =
                arena_copy(memory, loaded->foreign, (size_t)loaded->inner->items->count);
            widened = memcpy(marks, given, (size_t)self->items->count);
        }
        lists[at].denied = lists[at].denied ? widened : loaded->foreign;
    }
}

static void rank(const model *self, const queries *asked, shortlist *lists) {
    model inner = chosen(self);
    queries joined = inner_queries(self, asked);
    deny_source(self, asked->memory, lists, asked->count);
    inner.kind->rank(&inner, &joined, lists);
    for (int32_t query = 0; query < asked->count; query++)
        if (!answerable(&inner, &joined, query))
            lists[query].count = 0;
}

static void score(const model *self, const queries *asked, const sparse *candidates,
                  float *scores) {
    model inner = chosen(self);
    queries joined = inner_queries(self, asked);
    answer_scores(&inner, &joined, candidates, scores);
}

static void score_signals(const model *self, const queries *asked, const sparse *candidates,
                          float *scores) {
    model inner = chosen(self);
    queries joined = inner_queries(self, asked);
    answer_signals(&inner, &joined, candidates, scores);
}

static void similar(const model *self, arena *scratch, const int32_t *items, int32_t count,
                    shortlist *lists) {
    model inner = chosen(self);
    deny_source(self, scratch, lists, count);
    inner.kind->similar(&inner, scratch, items, count, lists);
}

static void explain(const model *self, const inquiry *asked) {
    model inner = chosen(self);
    inquiry wider = *asked;
    wider.liked.columns = inner.items->count;
    inner.kind->explain(&inner, &wider);
}

/* Likes that nothing links to the target would give all its items one score. A rating model can
 * still carry a bias over. */
static bool answers(const model *self, const queries *asked, int32_t query) {
    const state *loaded = self->state;
    if (self->kind->predicts_ratings || sparse_length(&asked->taken.liked, query) > 0)
        return true;
    if (asked->source)
        FOR_ENTRIES (at, &asked->source->liked, query)
            if (loaded->linked[asked->source->liked.indices[at]])
                return true;
    return false;
}

static const bool *find_linked(const model *self, const state *loaded) {
    SCRATCH(scratch);
    const int32_t *roots = component_roots(scratch, &loaded->inner->taken.liked);
    bool *reached = NEW(scratch, bool, loaded->inner->items->count);
    for (int32_t item = 0; item < self->items->count; item++)
        reached[roots[item]] = true;
    bool *linked = NEW(self->memory, bool, self->source->items->count);
    for (int32_t item = 0; item < self->source->items->count; item++)
        linked[item] = reached[roots[loaded->column_of[item]]];
    return linked;
}

/* What a joined model can do is what its inner one can. */
static const model_kind *narrowed(const model *self, const model_kind *inner) {
    model_kind *kind = arena_copy(self->memory, self->kind, sizeof *kind);
    kind->name = text_format(self->memory, "joined %s", inner->name);
    kind->rank = inner->rank ? rank : NULL;
    kind->similar = inner->similar ? similar : NULL;
    kind->explain = inner->explain ? explain : NULL;
    return kind;
}

static status load(model *self, const parts *weights) {
    const char *name;
    TRY(parts_get_text(weights, "model/kind", &name));
    const model_kind *kind = model_kind_named(name);
    if (!kind || !joinable(kind))
        return refuse("it cannot hold a model of the kind '%.*s'", SHOW(span_of(name)));
    model *inner;
    TRY(require_one_feedback(self));
    TRY(model_load(self->memory, parts_child(weights, "model"), &inner));
    state *loaded = NEW(self->memory, state, 1);
    int32_t columns;
    loaded->inner = inner;
    loaded->user_of = codes_in(self->memory, self->users, inner->users);
    loaded->column_of = place_columns(self->memory, self, &columns);
    if (columns != inner->items->count || inner->feedback.kind != self->feedback.kind)
        return refuse("the model within it was fitted on other catalogues");
    uint8_t *foreign = NEW(self->memory, uint8_t, columns);
    memset(foreign + self->items->count, 1, (size_t)(columns - self->items->count));
    loaded->foreign = foreign;
    loaded->linked = find_linked(self, loaded);
    self->state = loaded;
    self->signals = inner->signals;
    self->signal = inner->signal;
    self->kind = narrowed(self, inner->kind);
    return OK;
}

bool joinable(const model_kind *kind) {
    const model_kind *const *each = model_kinds();
    while (*each && *each != kind)
        each++;
    return *each && !kind->reads_source && !kind->inputs;
}

const model_kind joined_model = {
    .name = "joined",
    .reads_source = true,
    .load = load,
    .answers = answers,
    .score = score,
    .score_signals = score_signals,
};
