/* A saved ktcdr or ddtcdr. Known and new users alike are embedded from their histories: the
 * target's if they have one, and otherwise the source's, through X. */

#include "filters/models/transfer/encoding.h"
#include "filters/models/transfer/transfer.h"

#include <sys/param.h>

enum { AT_ONCE = 256 };

typedef struct {
    basis basis;
    encoding users;
} embedder;

typedef struct {
    embedder of[DOMAINS];
    matrix items;
    double lowest; /* of the target's ratings */
    double highest;
    bool per_cluster;
    dual_network *networks; /* [1], or one for each cluster of the target, then of the source */
} state;

static status load_networks(state *self, arena *memory, const parts *weights,
                            const dual_design *design) {
    input_widths widths[DOMAINS];
    int32_t all_clusters = 0;
    for (int side = 0; side < dual_domains(design); side++) {
        const encoding *users = &self->of[side].users;
        double item_width;
        TRY(factors_get_setting(parts_child(weights, domain_names[side]), "item_width", 1,
                                INT32_MAX, &item_width));
        widths[side] = (input_widths){encoding_width(users), (int32_t)item_width};
        if (self->per_cluster && encoding_clusters(users) == 0)
            return refuse("the model has networks for clusters, and no clusters");
        all_clusters += encoding_clusters(users);
    }
    if (widths[DOMAIN_TARGET].item != self->items.width)
        return refuse("the model's items are not as wide as its network reads them");
    int32_t count = self->per_cluster ? all_clusters : 1;
    self->networks = NEW(memory, dual_network, count);
    for (int32_t at = 0; at < count; at++) {
        nn_network *network =
            nn_network_open(memory, parts_child(weights, text_format(memory, "networks/%d", at)));
        self->networks[at] = dual_declare(network, design, widths);
        TRY(nn_network_check(network));
    }
    return OK;
}

status transfer_load(model *self, const parts *weights) {
    state *loaded = NEW(self->memory, state, 1);
    self->state = loaded;
    if (!self->source)
        return refuse("the model lacks its source catalogue");
    dual_design design;
    TRY(dual_design_get(weights, &design));
    for (int side = 0; side < dual_domains(&design); side++) {
        const parts *own = parts_child(weights, domain_names[side]);
        const dictionary *items = side == DOMAIN_TARGET ? self->items : self->source->items;
        embedder *each = &loaded->of[side];
        TRY(basis_get(parts_child(own, "basis"), items->count, &each->basis));
        TRY(encoding_load(self->memory, parts_child(own, "users"), basis_width(&each->basis),
                          &each->users));
    }
    const parts *target = parts_child(weights, domain_names[DOMAIN_TARGET]);
    TRY(factors_get_setting(target, "lowest", -LARGEST_RATING, LARGEST_RATING, &loaded->lowest));
    TRY(factors_get_setting(target, "highest", loaded->lowest, LARGEST_RATING, &loaded->highest));
    TRY(factors_get_vectors(weights, "items", self->items->count, ANY_LENGTH, &loaded->items));
    double per_cluster;
    TRY(factors_get_setting(weights, "per_cluster", 0, 1, &per_cluster));
    loaded->per_cluster = per_cluster > 0;
    return load_networks(loaded, self->memory, weights, &design);
}

/* One query, ready to be asked about items. */
typedef struct {
    const state *loaded;
    const dual_network *network;
    nn_tape *tape;
    dual_pair pair; /* without an item */
} asker;

static asker asker_new(const state *self, arena *memory, const queries *asked, int32_t query) {
    bool crosses = self->networks->design.transfer && asked->source &&
                   sparse_length(&asked->taken.seen, query) == 0;
    const embedder *from = &self->of[crosses ? DOMAIN_SOURCE : DOMAIN_TARGET];
    sparse history =
        sparse_slice(memory, crosses ? &asked->source->seen : &asked->taken.seen, query, 1);
    matrix vector = basis_users(&from->basis, memory, &history);
    int32_t cluster;
    matrix inputs = encoding_make(&from->users, memory, &vector, &cluster);
    cluster += crosses ? encoding_clusters(&self->of[DOMAIN_TARGET].users) : 0;
    const dual_network *network = &self->networks[self->per_cluster ? cluster : 0];
    return (asker){self,
                   network,
                   nn_tape_new(memory, network->network, NN_SCORING, 1),
                   {.user = inputs.values,
                    .user_domain = crosses ? DOMAIN_SOURCE : DOMAIN_TARGET,
                    .item_domain = DOMAIN_TARGET}};
}

/* Scores the listed items, or the first if `items` is NULL. scores: [count] */
static void ask(const asker *self, const int32_t *items, int32_t count, float *scores) {
    const state *loaded = self->loaded;
    for (int32_t first = 0; first < count; first += AT_ONCE) {
        nn_tape_reset(self->tape, 0);
        int32_t size = MIN(AT_ONCE, count - first);
        dual_pair *pairs = NN_NEW(self->tape, dual_pair, size);
        for (int32_t at = 0; at < size; at++) {
            pairs[at] = self->pair;
            pairs[at].item = matrix_row(&loaded->items, items ? items[first + at] : first + at);
        }
        const float *shares = dual_predict(self->network, self->tape, pairs, size)->values;
        for (int32_t at = 0; at < size; at++)
            scores[first + at] =
                (float)(loaded->lowest + (loaded->highest - loaded->lowest) * shares[at]);
    }
}

void transfer_rank(const model *self, const queries *asked, shortlist *lists) {
    float *scores = NEW(asked->memory, float, self->items->count);
    for (int32_t query = 0; query < asked->count; query++) {
        SCRATCH(scratch);
        asker user = asker_new(self->state, scratch, asked, query);
        ask(&user, NULL, self->items->count, scores);
        shortlist_offer_range(&lists[query], 0, scores, self->items->count);
    }
    arena_free(scores);
}

void transfer_score(const model *self, const queries *asked, const sparse *candidates,
                    float *scores) {
    for (int32_t query = 0; query < asked->count; query++) {
        if (sparse_length(candidates, query) == 0)
            continue;
        SCRATCH(scratch);
        asker user = asker_new(self->state, scratch, asked, query);
        int64_t first = candidates->starts[query];
        ask(&user, candidates->indices + first, sparse_length(candidates, query), scores + first);
    }
}
