#include "filters/models/neumf/scoring.h"

#include "filters/models/factors.h"
#include "filters/models/neumf/newcomer.h"
#include "filters/models/saved.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* Pairs that go through the layers together: few enough to stay in the nearest cache. */
enum { CHUNK = 64 };

/* Every item's half, for lone queries: a block shares the work of finding it. Made on first use. */
typedef struct {
    arena *memory;
    matrix mlp; /* [items, the first layer's width] */
} kept_halves;

typedef struct {
    neumf net;
    kept_halves *kept;
    model alike; /* the tables, as a model of factors.h, for similar items */
} state;

static status get_settings(const parts *weights, neumf_settings *with) {
    int form;
    int32_t factors;
    TRY(saved_choice(weights, "form", neumf_form_names, &form));
    TRY(saved_integer(weights, "factors", 1, MOST_FACTORS, &factors));
    *with = (neumf_settings){.form = (neumf_form)form, .factors = factors};
    return hidden_get(weights, &with->hidden);
}

static void put_vectors(parts *tree, const char *name, neumf_tables tables) {
    const nn_parameter *chosen = tables.gmf ? tables.gmf : tables.mlp;
    parts_put(tree, name, ELEMENT_F32, SHAPE(chosen->rows, chosen->width), chosen->values);
}

status neumf_load(model *self, const parts *weights) {
    neumf_settings *with = NEW(self->memory, neumf_settings, 1);
    TRY(get_settings(weights, with));
    state *loaded = NEW(self->memory, state, 1);
    neumf *net = &loaded->net;
    *net = neumf_declare(nn_network_open(self->memory, weights), with, self->items->count);
    net->users = neumf_tables_new(net, "users", self->users->count);
    TRY(nn_network_check(net->network));

    parts *vectors = parts_new(self->memory);
    put_vectors(vectors, "users", net->users);
    put_vectors(vectors, "items", net->items);
    loaded->kept = NEW(self->memory, kept_halves, 1);
    loaded->kept->memory = arena_new(self->memory);
    loaded->alike = *self;
    self->state = loaded;
    return factors_load(&loaded->alike, vectors, 0, NULL, NULL, NULL);
}

/* A value of another tape, which must not be reset meanwhile. */
static nn_value *borrow(nn_tape *tape, const nn_value *value) {
    return value ? nn_input(tape, value->values, value->rows, value->width) : NULL;
}

static neumf_half borrow_half(nn_tape *tape, neumf_half half) {
    return (neumf_half){borrow(tape, half.gmf), borrow(tape, half.mlp)};
}

static nn_tape *new_tape(arena *memory, const neumf *net) {
    return nn_tape_new(memory, net->network, NN_SCORING, 1);
}

/* [asked->count] halves of one row each; both parts are NULL for an empty history. */
static neumf_half *user_halves(const neumf *net, const queries *asked) {
    static const int32_t only = 0;
    nn_tape *tape = new_tape(asked->memory, net);
    neumf_half *halves = NEW(asked->memory, neumf_half, asked->count);
    for (int32_t query = 0; query < asked->count; query++) {
        if (sparse_length(&asked->taken.liked, query) == 0)
            continue;
        if (asked->users[query] != NO_CODE) {
            halves[query] = neumf_users(net, tape, &asked->users[query], 1);
            continue;
        }
        sparse liked = sparse_slice(asked->memory, &asked->taken.liked, query, 1);
        neumf own = neumf_newcomer(asked->memory, net, &liked);
        halves[query] = neumf_users(&own, new_tape(asked->memory, &own), &only, 1);
    }
    return halves;
}

/* [count]: the scores of one user and a chunk of items, until `tape` is next used. */
static const float *score_chunk(const neumf *net, nn_tape *tape, neumf_half user, neumf_half items,
                                int32_t count) {
    static const int32_t first_row[CHUNK];
    nn_tape_reset(tape, 0);
    neumf_half users = neumf_gather(borrow_half(tape, user), first_row, count);
    return neumf_logits(net, users, borrow_half(tape, items))->values;
}

static neumf_half find_halves(const neumf *net, nn_tape *tape, int32_t first, int32_t count) {
    int32_t numbers[CHUNK];
    for (int32_t at = 0; at < count; at++)
        numbers[at] = first + at;
    nn_tape_reset(tape, 0);
    return neumf_items(net, tape, numbers, count);
}

static void keep_halves(const neumf *net, nn_tape *tape, kept_halves *kept) {
    kept->mlp = matrix_new(kept->memory, net->item_count, (int32_t)net->with->hidden.values[0]);
    for (int32_t first = 0; first < net->item_count; first += CHUNK) {
        const nn_value *half =
            find_halves(net, tape, first, MIN(CHUNK, net->item_count - first)).mlp;
        memcpy(matrix_row(&kept->mlp, first), half->values,
               sizeof(float) * half->rows * half->width);
    }
}

static neumf_half recall_halves(const state *self, nn_tape *tape, int32_t first, int32_t count) {
    const nn_parameter *gmf = self->net.items.gmf;
    const matrix *mlp = &self->kept->mlp;
    nn_tape_reset(tape, 0);
    return (neumf_half){
        gmf ? nn_input(tape, gmf->values + (int64_t)first * gmf->width, count, gmf->width) : NULL,
        mlp->values ? nn_input(tape, matrix_row(mlp, first), count, mlp->width) : NULL};
}

void neumf_rank(const model *self, const queries *asked, shortlist *lists) {
    const state *loaded = self->state;
    const neumf *net = &loaded->net;
    const neumf_half *users = user_halves(net, asked);
    nn_tape *item_tape = new_tape(asked->memory, net);
    nn_tape *pair_tape = new_tape(asked->memory, net);
    bool lone = asked->count == 1;
#pragma omp critical(neumf_halves)
    if (lone && net->items.mlp && !loaded->kept->mlp.values)
        keep_halves(net, item_tape, loaded->kept);
    for (int32_t first = 0; first < net->item_count; first += CHUNK) {
        int32_t count = MIN(CHUNK, net->item_count - first);
        neumf_half items = lone ? recall_halves(loaded, item_tape, first, count)
                                : find_halves(net, item_tape, first, count);
        for (int32_t query = 0; query < asked->count; query++)
            if (users[query].gmf || users[query].mlp)
                shortlist_offer_range(&lists[query], first,
                                      score_chunk(net, pair_tape, users[query], items, count),
                                      count);
    }
}

void neumf_score(const model *self, const queries *asked, const sparse *candidates, float *scores) {
    const neumf *net = &((const state *)self->state)->net;
    const neumf_half *users = user_halves(net, asked);
    nn_tape *item_tape = new_tape(asked->memory, net);
    nn_tape *pair_tape = new_tape(asked->memory, net);
    for (int64_t at = 0; at < sparse_entries(candidates); at++)
        scores[at] = NAN;
    for (int32_t query = 0; query < asked->count; query++) {
        if (!users[query].gmf && !users[query].mlp)
            continue;
        int64_t end = candidates->starts[query + 1];
        for (int64_t first = candidates->starts[query]; first < end; first += CHUNK) {
            int32_t count = (int32_t)MIN(CHUNK, end - first);
            nn_tape_reset(item_tape, 0);
            neumf_half items = neumf_items(net, item_tape, candidates->indices + first, count);
            memcpy(scores + first, score_chunk(net, pair_tape, users[query], items, count),
                   count * sizeof(float));
        }
    }
}

void neumf_similar(const model *self, arena *scratch, const int32_t *items, int32_t count,
                   shortlist *lists) {
    factors_similar(&((const state *)self->state)->alike, scratch, items, count, lists);
}

void neumf_explain(const model *self, const inquiry *asked) {
    factors_explain(&((const state *)self->state)->alike, asked);
}
