#include "filters/models/graph/objective.h"

#include "filters/nn/operations.h"
#include "filters/nn/ranking.h"

#include <math.h>
#include <sys/param.h>

const char *const objective_names[] = {"softmax", "bpr", NULL};

float *objective_priors(arena *memory, const numbering *nodes, const sparse *liked, double weight) {
    float *priors = NEW(memory, float, (int64_t)nodes->users + nodes->items);
    for (int64_t at = 0; at < sparse_entries(liked); at++)
        priors[nodes->item_nodes[liked->indices[at]]]++;
    for (int32_t node = nodes->users; node < nodes->users + nodes->items; node++)
        priors[node] = (float)(weight * log1p((double)priors[node]));
    return priors;
}

/* For softmax, the batch's users are dealt into groups that each share `negatives` items, which
 * makes their scores a matrix product. No two groups share an item, so that a large batch pushes
 * on the whole catalogue, and evenly. */
enum { PAIRS_PER_GROUP = 32 }; /* at least, or the product would be too thin to be quick */

static int32_t shared_negatives(const objective *self, int32_t pairs) {
    return (int32_t)MIN(self->nodes->items,
                        (int64_t)self->negatives * MAX(1, pairs / PAIRS_PER_GROUP));
}

/* [all]: the numbers below `all`, of which the first `count` are drawn at random. */
static int32_t *draw_distinct(nn_tape *tape, generator *draws, int32_t all, int32_t count) {
    int32_t *drawn = NN_NEW(tape, int32_t, all);
    for (int32_t at = 0; at < all; at++)
        drawn[at] = at;
    for (int32_t at = 0; at < count; at++) {
        uint64_t chosen = at + random_below(draws, all - at);
        int32_t number = drawn[chosen];
        drawn[chosen] = drawn[at];
        drawn[at] = number;
    }
    return drawn;
}

comparisons comparisons_new(const objective *self, nn_tape *tape, const neural_batch *batch) {
    const numbering *all = self->nodes;
    bool shared = self->kind == OBJECTIVE_SOFTMAX;
    int64_t pairs = batch->count;
    int32_t others =
        shared ? shared_negatives(self, batch->count) : batch->negatives * batch->count;
    int32_t *listed = NN_NEW(tape, int32_t, 2 * pairs + others);
    const int32_t *drawn =
        shared ? draw_distinct(tape, batch->draws, all->items, others) : batch->items + pairs;
    for (int64_t at = 0; at < pairs; at++) {
        listed[at] = all->user_nodes[batch->users[at]];
        listed[pairs + at] = all->item_nodes[batch->items[at]];
    }
    for (int64_t at = 0; at < others; at++)
        listed[2 * pairs + at] = all->item_nodes[drawn[at]];
    return (comparisons){
        .nodes = nn_nodes_among(tape, all->users + all->items, listed, 2 * pairs + others),
        .pairs = batch->count,
        .other_count = others,
        .users = listed,
        .liked = listed + pairs,
        .others = listed + 2 * pairs,
        .draws = batch->draws};
}

static nn_value *bpr_loss(const comparisons *batch, nn_value *vectors) {
    int32_t *users = NN_NEW(vectors->tape, int32_t, batch->other_count);
    for (int32_t at = 0; at < batch->other_count; at++)
        users[at] = batch->users[at % batch->pairs];
    nn_value *liked = nn_pair_dots(vectors, batch->users, batch->liked, batch->pairs, 1);
    return nn_bpr(liked, nn_pair_dots(vectors, users, batch->others, batch->other_count, 1));
}

/* [count]: each listed item's prior, plus `shift`. */
static float *priors_of(const objective *self, const comparisons *batch, nn_tape *tape,
                        const int32_t *places, int32_t count, float shift) {
    float *priors = NN_NEW(tape, float, count);
    for (int32_t at = 0; at < count; at++)
        priors[at] = self->priors[batch->nodes->nodes[places[at]]] + shift;
    return priors;
}

/* [pairs, 1]: the log of the sum over all items of e^score, as a group's negatives estimate it.
 * It is found once for each user, however many pairs they have here. */
static nn_value *partitions_of(const objective *self, const comparisons *batch, nn_value *unit) {
    nn_tape *tape = unit->tape;
    int32_t users = sorted_below(batch->nodes->nodes, batch->nodes->count, self->nodes->users);
    const int32_t *dealt = draw_distinct(tape, batch->draws, users, users);
    int32_t *seats = NN_NEW(tape, int32_t, users);
    for (int32_t at = 0; at < users; at++)
        seats[dealt[at]] = at;
    int32_t *pair_seats = NN_NEW(tape, int32_t, batch->pairs);
    for (int32_t at = 0; at < batch->pairs; at++)
        pair_seats[at] = seats[batch->users[at]];

    int32_t group_count = MAX(1, batch->other_count / self->negatives);
    float stands_for = (float)self->nodes->items * (float)group_count / (float)batch->other_count;
    const float *offsets =
        priors_of(self, batch, tape, batch->others, batch->other_count, logf(stands_for));
    nn_value *asking = nn_gather(unit, dealt, users);
    nn_value *keys = nn_gather(unit, batch->others, batch->other_count);
    return nn_gather(
        nn_log_partition(asking, keys, offsets, group_count, (float)(1 / self->temperature)),
        pair_seats, batch->pairs);
}

static nn_value *softmax_loss(const objective *self, const comparisons *batch, nn_value *vectors) {
    nn_tape *tape = vectors->tape;
    nn_value *unit = nn_normalize(vectors);
    nn_release(vectors);
    nn_value *partitions = partitions_of(self, batch, unit);
    nn_value *cosines = nn_pair_dots(unit, batch->users, batch->liked, batch->pairs,
                                     (float)(1 / self->temperature));
    const float *priors = priors_of(self, batch, tape, batch->liked, batch->pairs, 0);
    return nn_bpr(nn_add(cosines, nn_input(tape, priors, batch->pairs, 1)), partitions);
}

/* A node is penalised once for each time that it is in a pair, or is a pair's own negative. */
static nn_value *penalty(const objective *self, const comparisons *batch, nn_value *first) {
    float *uses = NN_ZEROS(first->tape, float, first->rows);
    for (int32_t at = 0; at < batch->pairs; at++) {
        uses[batch->users[at]]++;
        uses[batch->liked[at]]++;
    }
    for (int32_t at = 0; self->kind == OBJECTIVE_BPR && at < batch->other_count; at++)
        uses[batch->others[at]]++;
    for (int32_t row = 0; row < first->rows; row++)
        uses[row] = sqrtf(uses[row]);
    return nn_l2(nn_scale_rows(first, uses), (float)(self->l2 / 2 / batch->pairs));
}

nn_value *objective_loss(const objective *self, const comparisons *batch, nn_value *vectors,
                         nn_value *first) {
    nn_value *loss =
        self->kind == OBJECTIVE_BPR ? bpr_loss(batch, vectors) : softmax_loss(self, batch, vectors);
    return self->l2 > 0 ? nn_add(loss, penalty(self, batch, first)) : loss;
}
