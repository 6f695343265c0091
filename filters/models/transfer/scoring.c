/* A saved ktcdr or ddtcdr. Known and new users alike are embedded from their histories: the
 * target's, and the source's through X, in the shares of trust.h. */

#include "filters/models/saved.h"
#include "filters/models/transfer/encoding.h"
#include "filters/models/transfer/transfer.h"
#include "filters/models/transfer/trust.h"

#include <math.h>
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
    const int32_t *by_lift; /* [items], the greatest first */
    trust trust;
    matrix average_user; /* [1, inputs], unless X is trusted in full */
    bool per_cluster;
    dual_network *networks; /* [1], or one for each cluster of the target, then of the source */
} state;

static status load_networks(state *self, arena *memory, const parts *weights,
                            const dual_design *design) {
    input_widths widths[DOMAINS];
    int32_t all_clusters = 0;
    for (int side = 0; side < dual_domains(design); side++) {
        const encoding *users = &self->of[side].users;
        int32_t item_width;
        TRY(saved_integer(parts_child(weights, domain_names[side]), "item_width", 1, INT32_MAX,
                          &item_width));
        widths[side] = (input_widths){encoding_width(users), item_width};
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

/* In deviations of the ratings, for each factor of e in an item's number of raters. */
static status load_lifts(model *self, const parts *weights, double deviation) {
    double weight;
    TRY(saved_number(weights, "popularity", 0, MOST_POPULARITY, &weight));
    SCRATCH(scratch);
    const int32_t *raters = sparse_column_lengths(scratch, &self->taken.seen);
    float *lifts = NEW(self->memory, float, self->items->count);
    for (int32_t item = 0; item < self->items->count; item++)
        lifts[item] = (float)(weight * deviation * log(MAX(raters[item], 1)));
    self->lifts = lifts;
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
    TRY(saved_number(target, "lowest", -LARGEST_RATING, LARGEST_RATING, &loaded->lowest));
    TRY(saved_number(target, "highest", loaded->lowest, LARGEST_RATING, &loaded->highest));
    TRY(factors_get_vectors(weights, "items", self->items->count, ANY_LENGTH, &loaded->items));
    TRY(trust_get(weights, &loaded->trust));
    TRY(load_lifts(self, weights, loaded->of[DOMAIN_TARGET].basis.ratings.deviation));
    loaded->by_lift = best_first(self->memory, self->lifts, self->items->count);
    if (loaded->trust.crossing < 1)
        TRY(factors_get_vectors(weights, "average_user", 1,
                                encoding_width(&loaded->of[DOMAIN_TARGET].users),
                                &loaded->average_user));
    int32_t per_cluster;
    TRY(saved_integer(weights, "per_cluster", 0, 1, &per_cluster));
    loaded->per_cluster = per_cluster > 0;
    return load_networks(loaded, self->memory, weights, &design);
}

/* One way to see a user. */
typedef struct {
    double share;
    const dual_network *network;
    nn_tape *tape;
    dual_pair pair; /* without an item */
} view;

/* One query, ready to be asked about items. */
typedef struct {
    const model *model;
    double lowest; /* rating, moved by their lenience */
    int count;
    view views[VIEWS];
} asker;

/* The average user is given to the network of this one's target history. */
static view view_of(const state *self, arena *memory, const queries *asked, int32_t query,
                    int which) {
    domain_side side = which == VIEW_CARRIED ? DOMAIN_SOURCE : DOMAIN_TARGET;
    const embedder *from = &self->of[side];
    sparse history = sparse_slice(
        memory, side == DOMAIN_SOURCE ? &asked->source->seen : &asked->taken.seen, query, 1);
    matrix vector = basis_users(&from->basis, memory, &history);
    int32_t cluster;
    matrix inputs = encoding_make(&from->users, memory, &vector, &cluster);
    cluster += side == DOMAIN_SOURCE ? encoding_clusters(&self->of[DOMAIN_TARGET].users) : 0;
    const dual_network *network = &self->networks[self->per_cluster ? cluster : 0];
    return (view){
        .network = network,
        .tape = nn_tape_new(memory, network->network, NN_SCORING, 1),
        .pair = {.user = which == VIEW_AVERAGE ? self->average_user.values : inputs.values,
                 .user_domain = (uint8_t)side,
                 .item_domain = DOMAIN_TARGET}};
}

static asker asker_new(const model *trained, arena *memory, const queries *asked, int32_t query) {
    const state *loaded = trained->state;
    bool crosses = loaded->networks->design.transfer && asked->source;
    trust_shares shares = trust_share(&loaded->trust, sparse_length(&asked->taken.seen, query),
                                      crosses ? sparse_length(&asked->source->seen, query) : 0);
    asker self = {.model = trained, .lowest = loaded->lowest};
    if (shares.lenience > 0) {
        float traits[TRAITS];
        traits_of_user(&loaded->of[DOMAIN_SOURCE].basis.traits, &asked->source->seen, query,
                       traits);
        self.lowest += shares.lenience * traits[TRAIT_BIAS] *
                       loaded->of[DOMAIN_TARGET].basis.ratings.deviation;
    }
    for (int which = 0; which < VIEWS; which++) {
        if (shares.views[which] == 0)
            continue;
        self.views[self.count] = view_of(loaded, memory, asked, query, which);
        self.views[self.count++].share = shares.views[which];
    }
    return self;
}

/* Adds the view's share of each rating, from 0 to 1. items, sums: [count] */
static void add_view(const view *self, const matrix *inputs, const int32_t *items, int32_t count,
                     double *sums) {
    nn_tape_reset(self->tape, 0);
    dual_pair *pairs = NN_NEW(self->tape, dual_pair, count);
    for (int32_t at = 0; at < count; at++) {
        pairs[at] = self->pair;
        pairs[at].item = matrix_row(inputs, items[at]);
    }
    const float *predicted = dual_predict(self->network, self->tape, pairs, count)->values;
    for (int32_t at = 0; at < count; at++)
        sums[at] += self->share * predicted[at];
}

/* share: where the rating lies on the scale, from 0 to 1 */
static float score_of(const asker *self, int32_t item, double share) {
    const state *loaded = self->model->state;
    return (float)(self->lowest + (loaded->highest - loaded->lowest) * share +
                   model_lift(self->model, item));
}

/* items, scores: [count] */
static void ask(const asker *self, const int32_t *items, int32_t count, float *scores) {
    const state *loaded = self->model->state;
    for (int32_t first = 0; first < count; first += AT_ONCE) {
        int32_t size = MIN(AT_ONCE, count - first);
        double sums[AT_ONCE] = {0};
        for (int at = 0; at < self->count; at++)
            add_view(&self->views[at], &loaded->items, items + first, size, sums);
        for (int32_t at = 0; at < size; at++)
            scores[first + at] = score_of(self, items[first + at], sums[at] > 1 ? 1 : sums[at]);
    }
}

/* Stops at the items that even the highest rating would not lift into the list. */
static void fill(const asker *self, shortlist *list) {
    const int32_t *order = ((const state *)self->model->state)->by_lift;
    int32_t count = self->model->items->count;
    for (int32_t first = 0; first < count && score_of(self, order[first], 1) >= list->bar;
         first += AT_ONCE) {
        int32_t size = MIN(AT_ONCE, count - first);
        float scores[AT_ONCE];
        ask(self, order + first, size, scores);
        for (int32_t at = 0; at < size; at++)
            shortlist_offer(list, order[first + at], scores[at]);
    }
}

void transfer_rank(const model *self, const queries *asked, shortlist *lists) {
    for (int32_t query = 0; query < asked->count; query++) {
        SCRATCH(scratch);
        asker user = asker_new(self, scratch, asked, query);
        fill(&user, &lists[query]);
    }
}

void transfer_score(const model *self, const queries *asked, const sparse *candidates,
                    float *scores) {
    for (int32_t query = 0; query < asked->count; query++) {
        if (sparse_length(candidates, query) == 0)
            continue;
        SCRATCH(scratch);
        asker user = asker_new(self, scratch, asked, query);
        int64_t first = candidates->starts[query];
        ask(&user, candidates->indices + first, sparse_length(candidates, query), scores + first);
    }
}
