#include "filters/models/gnn/lesson.h"

#include "filters/models/gnn/cues.h"
#include "filters/models/gnn/travellers.h"
#include "filters/nn/extend.h"
#include "filters/nn/ranking.h"

#include <math.h>
#include <sys/param.h>

/* How often an example lacks its visits, its profile, one column of that, or its visits' values:
 * queries come in all these ways. */
#define LACKING 0.1

typedef struct {
    traveller *shown; /* [travellers] */
    int32_t travellers;
    sparse known; /* [travellers, items]: all their visits, shown or not */
    int32_t asked;
    int32_t *askers; /* [asked]: whose visit each is */
    int32_t *items;  /* [asked], with room for the negatives after them */
} exercise;

double gnn_lesson_bytes(const gnn_network *network, const sparse *liked,
                        const neural_settings *with) {
    double weights = nn_network_weights(network->parameters);
    double scores = 6.0 * (double)MIN(with->negatives, liked->columns);
    double total = 0;
    double largest = 0;
    for (int32_t user = 0; user < liked->rows; user++) {
        int32_t visits = (int32_t)MIN(sparse_length(liked, user), network->design.most_visits);
        double floats = (visits + 1) * (network->layers.units + scores) +
                        16 * (double)visit_graph_entries(network->design.graph, visits);
        total += floats;
        largest = fmax(largest, floats);
    }
    double share = fmin((double)with->loop.batch / liked->rows, 1);
    return nn_train_bytes(weights) + 2 * sizeof(float) * (share * total + largest);
}

static bool happens(generator *draws, double chance) {
    return random_uniform(draws) < chance;
}

static void withhold(dossier *self, const facts *known, generator *draws) {
    bool anonymous = self->count > 0 && happens(draws, LACKING);
    for (int at = 0; at < known->travellers.encoder.layout->width; at++)
        if (anonymous || happens(draws, LACKING))
            dossier_forget(self, known, at);
    if (known->details && happens(draws, LACKING))
        for (int32_t visit = 0; visit < self->count; visit++)
            dossier_forget_visit(self, known, visit);
}

static void ask(exercise *self, int32_t asker, int32_t item) {
    self->askers[self->asked] = asker;
    self->items[self->asked++] = item;
}

/* Asks for at least one of the visits, and copies those that may be shown to `rest`. Gives their
 * number, or -1 if none can be asked for. */
static int32_t hide_visits(const gnn_lesson *self, exercise *made, int32_t user, int32_t *rest,
                           generator *draws) {
    const gnn_network *network = &self->network;
    int32_t choice = 0;
    FOR_ENTRIES (at, self->liked, user)
        choice += gnn_learns_place(network, self->liked->indices[at]);
    if (choice == 0)
        return -1;
    int32_t certain = (int32_t)random_below(draws, choice);
    bool all = network->facts->profiled[user] && happens(draws, LACKING);
    int32_t count = 0;
    FOR_ENTRIES (at, self->liked, user) {
        int32_t item = self->liked->indices[at];
        bool learned = gnn_learns_place(network, item);
        if (learned && (certain-- == 0 || all || happens(draws, self->hide)))
            ask(made, made->travellers, item);
        else if (!all)
            rest[count++] = item;
    }
    return count;
}

static void add_traveller(const gnn_lesson *self, nn_tape *tape, exercise *made, int32_t user,
                          generator *draws) {
    const gnn_network *network = &self->network;
    int32_t count = sparse_length(self->liked, user);
    int32_t *visits = made->known.indices + made->known.starts[made->travellers];
    const int32_t *all = self->liked->indices + self->liked->starts[user];
    bool hides = network->design.objective == OBJECTIVE_HIDDEN;
    int32_t shown = hides ? hide_visits(self, made, user, visits, draws) : count;
    if (count == 0 || shown < 0)
        return;
    dossier own = dossier_open(network, tape, user, hides ? visits : all, shown, draws);
    withhold(&own, network->facts, draws);
    for (int32_t at = 0; !hides && at < own.count; at++)
        ask(made, made->asked, own.items[at]);
    memcpy(visits, all, (size_t)count * sizeof *visits);
    made->shown[made->travellers++] = dossier_traveller(&own);
    made->known.starts[made->travellers] = made->known.starts[made->travellers - 1] + count;
    made->known.rows = made->travellers;
}

static exercise exercise_of(const gnn_lesson *self, nn_tape *tape, nn_batch *batch) {
    int64_t visits = 0;
    for (int32_t at = 0; at < batch->count; at++)
        visits += sparse_length(self->liked, (int32_t)batch->examples[at]);
    exercise made = {.shown = NN_NEW(tape, traveller, batch->count),
                     .known = {.columns = self->liked->columns,
                               .starts = NN_NEW(tape, int64_t, batch->count + 1),
                               .indices = NN_NEW(tape, int32_t, visits)},
                     .askers = NN_NEW(tape, int32_t, visits),
                     .items = NN_NEW(tape, int32_t, visits + self->negatives)};
    made.known.starts[0] = 0;
    for (int32_t at = 0; at < batch->count; at++)
        add_traveller(self, tape, &made, (int32_t)batch->examples[at], &batch->draws);
    return made;
}

/* A small catalogue is taken whole. From a large one, half the draws are even and half go by
 * popularity. */
static nn_sample draw_negatives(const gnn_lesson *self, nn_tape *tape, const exercise *made,
                                generator *draws) {
    int32_t items = self->liked->columns;
    int32_t *drawn = made->items + made->asked;
    nn_sample sample = {.liked = made->asked, .askers = made->askers, .items = made->items};
    if (items <= self->negatives) {
        for (; sample.drawn < items; sample.drawn++)
            drawn[sample.drawn] = sample.drawn;
        return sample;
    }
    int64_t visits = sparse_entries(self->liked);
    float *log_expected = NN_NEW(tape, float, self->negatives);
    for (; sample.drawn < self->negatives; sample.drawn++) {
        int32_t item = happens(draws, 0.5) ? (int32_t)random_below(draws, items)
                                           : self->liked->indices[random_below(draws, visits)];
        double chance = (1.0 / items + self->network.visitors[item] / (double)visits) / 2;
        log_expected[sample.drawn] = logf((float)(self->negatives * chance));
        drawn[sample.drawn] = item;
    }
    sample.log_expected = log_expected;
    return sample;
}

/* [asked]: for each hidden visit alone. */
static cues *cues_of_hidden(const gnn_network *network, nn_tape *tape, const exercise *made) {
    float *room = NN_NEW(tape, float, (int64_t)made->asked *(2 + FLOATS_PER_SIGHT));
    sights all = sights_of(network, made->items, made->asked, true, room + 2L * made->asked);
    cues *measured = NN_NEW(tape, cues, made->asked);
    for (int32_t at = 0; at < made->asked; at++) {
        sights one = sights_part(&all, at, 1);
        measured[at] = cues_measure(network, &made->shown[made->askers[at]], &one, room + 2L * at);
    }
    return measured;
}

/* [travellers] */
static cues *cues_of_drawn(const gnn_network *network, nn_tape *tape, const exercise *made,
                           int64_t drawn) {
    sights all = sights_of(network, made->items + made->asked, (int32_t)drawn, false,
                           NN_NEW(tape, float, FLOATS_PER_SIGHT *drawn));
    float *room = NN_NEW(tape, float, 2 * drawn * made->travellers);
    cues *measured = NN_NEW(tape, cues, made->travellers);
    for (int32_t who = 0; who < made->travellers; who++)
        measured[who] = cues_measure(network, &made->shown[who], &all, room + 2 * drawn * who);
    return measured;
}

static nn_value *squared_distance(nn_value *scores, float target) {
    int64_t count = (int64_t)scores->rows * scores->width;
    float *targets = NN_NEW(scores->tape, float, count);
    for (int64_t at = 0; at < count; at++)
        targets[at] = target;
    return nn_squared_error(scores, targets);
}

static nn_value *number_loss(const gnn_network *network, nn_value *query_rows,
                             const exercise *made) {
    float *targets = NN_NEW(query_rows->tape, float, made->asked);
    for (int32_t at = 0; at < made->asked; at++)
        targets[at] = gnn_place_number(network, made->items[at]);
    return nn_squared_error(query_rows, targets);
}

nn_value *gnn_lesson_loss(const gnn_lesson *self, nn_tape *tape, nn_batch *batch) {
    const gnn_network *network = &self->network;
    exercise made = exercise_of(self, tape, batch);
    if (made.asked == 0)
        return nn_l2(nn_use(tape, network->query.bias), 0);
    bool hides = network->design.objective == OBJECTIVE_HIDDEN;
    nn_value *summaries = gnn_summaries(network, tape, made.shown, made.travellers, !hides);
    nn_value *query_rows = nn_dense(summaries, network->query, ACTIVATION_NONE);
    if (gnn_predicts_numbers(&network->design))
        return number_loss(network, query_rows, &made);

    nn_sample sample = draw_negatives(self, tape, &made, &batch->draws);
    nn_value *liked = nn_dot(nn_gather(query_rows, made.askers, made.asked),
                             gnn_place_vectors(network, tape, made.items, made.asked));
    nn_value *drawn = nn_products(
        query_rows, gnn_place_vectors(network, tape, made.items + made.asked, sample.drawn));
    if (hides) {
        nn_value *weights = nn_dense(summaries, network->cues, ACTIVATION_NONE);
        liked = cues_apply(liked, nn_gather(weights, made.askers, made.asked),
                           cues_of_hidden(network, tape, &made));
        drawn = cues_apply(drawn, weights, cues_of_drawn(network, tape, &made, sample.drawn));
        sample.known = NN_STATE(tape, sparse, made.known.rows, made.known.columns,
                                made.known.starts, made.known.indices);
    }
    if (network->design.head == HEAD_REGRESSION)
        return nn_add(squared_distance(liked, 1), squared_distance(drawn, 0));
    return nn_sampled_softmax(liked, drawn, sample);
}
