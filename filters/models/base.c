#include "filters/models/base.h"

#include "filters/math/codes.h"
#include "filters/models/answer.h"
#include "filters/models/supplied.h"

#include <math.h>
#include <sys/param.h>

void base_put(parts *branch, const char *name, period reads, const parts *tree) {
    parts_put_text(branch, "name", name);
    *(period *)parts_add(branch, "reads", ELEMENT_I64, SHAPE(2)) = reads;
    parts_put_all(parts_child(branch, "model"), tree);
}

status base_open(arena *memory, const parts *tree, model **loaded) {
    enum { DEEPEST = 4 };
    static _Thread_local int depth;
    const char *kind;
    TRY(parts_get_text(tree, "kind", &kind));
    if (same(kind, PROGRAM_KIND))
        return refuse(
            "it needs its program to score, so a stack or a blend cannot hold it; let the "
            "program give factors or item weights");
    if (depth == DEEPEST)
        return refuse("models lie more than %d deep", DEEPEST);
    depth++;
    status outcome = model_load(memory, tree, loaded);
    depth--;
    return outcome;
}

status base_load(arena *memory, const model *stack, const parts *branch, base *loaded) {
    const char *name;
    const tensor *reads;
    model *own;
    TRY(parts_get_text(branch, "name", &name));
    TRY(parts_get(branch, "reads", ELEMENT_I64, SHAPE(2), &reads));
    TRY_AT(base_open(memory, parts_child(branch, "model"), &own), "'%.*s'", SHOW(span_of(name)));
    if (stack->source)
        return refuse("a model that holds others has no source of its own");
    supplied_prepare(own);
    if (stack->kind->predicts_ratings)
        own->lifts = NULL;
    *loaded = (base){
        .name = name,
        .model = own,
        .reads = *(const period *)reads->data,
        .user_of = codes_in(memory, stack->users, own->users),
        .item_of = codes_in(memory, stack->items, own->items),
        .items = codes_in(memory, own->items, stack->items),
    };
    return OK;
}

static bool same_row(const sparse *left, int32_t left_row, const sparse *right, int32_t right_row) {
    if (sparse_length(left, left_row) != sparse_length(right, right_row))
        return false;
    int64_t other = right->starts[right_row];
    FOR_ENTRIES (at, left, left_row) {
        if (left->indices[at] != right->indices[other] ||
            sparse_value(left, at) != sparse_value(right, other))
            return false;
        other++;
    }
    return true;
}

/* Puts the supplied histories in place of the stored ones. A user who brings just what the model
 * was fitted on keeps the fitted weights, and so the same scores.
 * users, identities: [asked->count] */
static sparse with_supplied(const base *self, const queries *asked, const sparse *stored,
                            int32_t *users, int32_t *identities) {
    const model *own = self->model;
    sparse given = supplied_seen(asked, own, self->reads);
    int32_t *chosen = NEW(asked->memory, int32_t, asked->count);
    for (int32_t query = 0; query < asked->count; query++) {
        chosen[query] = query;
        if (!supplied_with(asked, query))
            continue;
        int32_t user = identities[query] = supplied_user(asked, query, own);
        bool unchanged = user != NO_CODE && same_row(&given, query, &own->taken.seen, user);
        users[query] = unchanged ? user : NO_CODE;
        chosen[query] += asked->count;
    }
    sparse both = sparse_stack(asked->memory, stored, &given);
    return sparse_take(asked->memory, &both, chosen, asked->count);
}

/* The source histories that were asked with, or else those that the model holds.
 * known: [asked->count], its own number for each user */
static const histories *own_source(const model *own, const queries *asked, const int32_t *known) {
    const source_domain *source = own->source;
    sparse seen;
    if (asked->source) {
        seen = asked->source->seen;
        seen.values = source->feedback.kind == FEEDBACK_BINARY ? NULL : seen.values;
    } else {
        int32_t *rows = NEW(asked->memory, int32_t, asked->count);
        for (int32_t query = 0; query < asked->count; query++)
            rows[query] = known[query] == NO_CODE ? NO_CODE : source->user_of[known[query]];
        seen = sparse_take(asked->memory, &source->taken.seen, rows, asked->count);
    }
    return source_histories(asked->memory, source, seen);
}

/* The same questions, in the model's own numbers. */
static queries own_queries(arena *memory, const base *self, queries asked) {
    int32_t *users = NEW(memory, int32_t, asked.count);
    for (int32_t query = 0; query < asked.count; query++) {
        int32_t user = asked.source ? queries_identity(&asked, query) : asked.users[query];
        users[query] = user == NO_CODE ? NO_CODE : self->user_of[user];
    }
    asked.memory = memory;
    sparse seen = sparse_take(memory, &self->model->taken.seen, users, asked.count);
    int32_t *identities = arena_copy(memory, users, (size_t)asked.count * sizeof *users);
    if (asked.supplied.rows)
        seen = with_supplied(self, &asked, &seen, users, identities);
    /* Fitted weights rest on the stored source history, which a supplied one may have replaced. */
    for (int32_t query = 0; self->model->source && asked.source && query < asked.count; query++)
        users[query] = asked.users[query] == NO_CODE ? NO_CODE : users[query];
    asked.source = self->model->source ? own_source(self->model, &asked, identities) : NULL;
    asked.users = users;
    asked.identities = identities;
    asked.taken = histories_from(memory, seen, self->model->feedback);
    asked.supplied.last = MIN(asked.supplied.last, self->reads.last);
    return asked;
}

sparse base_propose(const base *self, const queries *asked, int32_t length) {
    queries own = own_queries(asked->memory, self, *asked);
    return answer_candidates(self->model, &own, length);
}

/* Both number their items in the order of their ids, so the rows still ascend. */
static sparse own_pairs(arena *memory, const base *self, const sparse *pairs) {
    sparse own =
        sparse_new(memory, pairs->rows, self->model->items->count, sparse_entries(pairs), false);
    int64_t kept = 0;
    for (int32_t query = 0; query < pairs->rows; query++) {
        FOR_ENTRIES (at, pairs, query) {
            own.indices[kept] = self->item_of[pairs->indices[at]];
            kept += own.indices[kept] != NO_CODE;
        }
        own.starts[query + 1] = kept;
    }
    return own;
}

shortlist *base_best(const base *self, const queries *asked, const sparse *excluded,
                     int32_t length) {
    SCRATCH(scratch);
    queries own = own_queries(scratch, self, *asked);
    sparse barred = excluded ? own_pairs(scratch, self, excluded) : (sparse){0};
    shortlist *lists = shortlists_new(asked->memory, asked->count, length);
    for (int32_t query = 0; excluded && query < asked->count; query++)
        shortlist_exclude(&lists[query], &barred, query);
    self->model->kind->rank(self->model, &own, lists);
    for (int32_t query = 0; query < asked->count; query++) {
        shortlist *list = &lists[query];
        list->excluded = NULL;
        list->excluded_count = 0;
        if (!answerable(self->model, &own, query))
            list->count = 0;
        for (int32_t at = 0; at < list->count; at++)
            list->entries[at].item = self->items[list->entries[at].item];
    }
    return lists;
}

void base_explain(const base *self, const inquiry *asked) {
    SCRATCH(scratch);
    scored *listed = NEW(scratch, scored, asked->count);
    int32_t *places = NEW(scratch, int32_t, asked->count);
    int32_t count = 0;
    for (int32_t place = 0; place < asked->count; place++) {
        listed[count] = (scored){self->item_of[asked->listed[place].item], 0};
        places[count] = place;
        count += listed[count].item != NO_CODE;
    }
    sparse liked = own_pairs(scratch, self, &asked->liked);
    if (count == 0 || sparse_entries(&liked) == 0)
        return;
    shortlist *reasons = shortlists_new(scratch, count, asked->reasons->capacity);
    self->model->kind->explain(self->model, &(inquiry){scratch, liked, count, listed, reasons});
    for (int32_t at = 0; at < count; at++)
        for (const scored *each = reasons[at].entries;
             each < reasons[at].entries + reasons[at].count; each++)
            shortlist_offer(&asked->reasons[places[at]], self->items[each->item], each->score);
}

static void describe(const base *self, const queries *asked, const sparse *pairs, float *values,
                     int64_t stride, bool all_signals) {
    SCRATCH(scratch);
    queries own = own_queries(scratch, self, *asked);
    sparse known = own_pairs(scratch, self, pairs);
    int signals = all_signals ? self->model->signals.count : 1;
    int64_t entries = sparse_entries(&known);
    float *scores = NEW(scratch, float, entries *signals); /* [signals, entries] */
    (all_signals ? answer_signals : answer_scores)(self->model, &own, &known, scores);

    int64_t from = 0;
    for (int64_t at = 0; at < sparse_entries(pairs); at++) {
        bool is_known = self->item_of[pairs->indices[at]] != NO_CODE;
        for (int signal = 0; signal < signals; signal++) {
            float score = is_known ? scores[signal * entries + from] : NAN;
            values[at * stride + signal] = isfinite(score) ? score : NAN;
        }
        from += is_known;
    }
}

void base_score(const base *self, const queries *asked, const sparse *pairs, float *values,
                int64_t stride) {
    describe(self, asked, pairs, values, stride, false);
}

void base_describe(const base *self, const queries *asked, const sparse *pairs, float *values,
                   int64_t stride) {
    describe(self, asked, pairs, values, stride, true);
}
