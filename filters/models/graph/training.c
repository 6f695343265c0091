/* Fitting a convolution: its defaults, its graph in each phase, and its loss. */

#include "filters/models/graph/convolution.h"

#include <math.h>
#include <sys/param.h>

enum { SMALLEST_BATCH = 1024, LARGEST_BATCH = 1 << 22 };

typedef struct {
    convolution net;
    const training *data;
    objective aim;
    const sparse *edges; /* those that were given, or NULL */
} trainer;

static convolution_settings settled(const convolution_design *design, const training *data,
                                    const convolution_settings *given) {
    const convolution_defaults *usual = &design->defaults[given->loss];
    convolution_settings with = *given;
    nn_settings *loop = &with.shared.loop;
    int64_t pairs = sparse_entries(&data->taken.liked);
    if (loop->batch == NO_INTEGER)
        loop->batch =
            MIN(MAX(howmany(pairs, usual->steps_per_epoch), SMALLEST_BATCH), LARGEST_BATCH);
    if (loop->epochs == NO_INTEGER)
        loop->epochs = usual->epochs;
    if (isnan(loop->learning_rate))
        loop->learning_rate = usual->learning_rate;
    /* Among more items, finer differences of angle have to count. */
    if (isnan(with.temperature))
        with.temperature =
            fmin(fmax(design->warmth / pow(data->taken.liked.columns, design->cooling), 0.08), 0.4);
    if (isnan(loop->l2))
        loop->l2 = usual->l2;
    if (with.shared.negatives == NO_INTEGER)
        with.shared.negatives = usual->negatives;
    return with;
}

double convolution_bytes(const convolution_design *design, const training *data,
                         const convolution_settings *given) {
    convolution_settings with = settled(design, data, given);
    const sparse *liked = &data->taken.liked;
    double pairs = (double)sparse_entries(liked);
    double nodes = (double)liked->rows + liked->columns;
    double factors = (double)with.factors;
    double layers = (double)with.layers;
    double compared = fmin(pairs, (double)with.shared.loop.batch) *
                      (2 + (with.loss == OBJECTIVE_BPR ? (double)with.shared.negatives : 0));
    /* For each node: the layers on the tape and their gradients, and what is stored. */
    double floats = factors * (design->interacts ? 6 * layers + 6 : 3 * layers + 6) +
                    5 * (double)convolution_width(design, &with);
    double edges = data->given[0] ? (double)data->given[0]->rows : pairs;
    return neural_bytes(data, (nodes + 2 * factors * layers) * factors) +
           adjacency_bytes(nodes, edges) + sizeof(float) * (nodes * floats + 6 * compared);
}

static void build_graph(void *context, arena *memory, const histories *taken) {
    trainer *self = context;
    SCRATCH(scratch);
    sparse edges = self->edges ? edges_without_held(scratch, self->edges, &self->data->taken.liked,
                                                    &taken->liked)
                               : taken->liked;
    self->net.joined =
        adjacency_new(memory, &edges, &self->net.nodes, self->net.with.normalization);
    self->aim.priors =
        objective_priors(memory, &self->net.nodes, &taken->liked, self->net.with.popularity);
}

static nn_value *loss(void *context, nn_tape *tape, const neural_batch *batch) {
    const trainer *self = context;
    comparisons compared = comparisons_new(&self->aim, tape, batch);
    nn_value *layers[MOST_LAYERS + 1];
    convolution_layers(&self->net, tape, compared.nodes, layers);
    nn_value *vectors = self->net.design->combine(layers, (int)self->net.with.layers + 1);
    return objective_loss(&self->aim, &compared, vectors, layers[0]);
}

static void store(void *context, parts *weights) {
    trainer *self = context;
    convolution_store(&self->net, &self->aim, self->data, weights);
}

status convolution_check(const convolution_design *design, const convolution_settings *given) {
    if (convolution_width(design, given) > MOST_FACTORS)
        return refuse("%s joins layers + 1 vectors of `factors` numbers, and %lld is more than %d",
                      design->kind->name, (long long)convolution_width(design, given),
                      MOST_FACTORS);
    return OK;
}

static status check_batch(const training *data, const convolution_settings *with) {
    int64_t pairs = MIN(sparse_entries(&data->taken.liked), with->shared.loop.batch);
    if (with->loss == OBJECTIVE_BPR && pairs * (with->shared.negatives + 2) > INT32_MAX)
        return refuse("a batch with so many negatives is too large; lower `batch` or `negatives`");
    return OK;
}

neural_model convolution_trainer(arena *memory, const convolution_design *design,
                                 const training *data, const convolution_settings *with,
                                 const sparse *edges) {
    const sparse *liked = &data->taken.liked;
    trainer *self = NEW(memory, trainer, 1);
    *self = (trainer){
        .net = convolution_new(nn_network_new(memory, data->seed), design, with,
                               liked->rows + liked->columns),
        .data = data,
        .aim = {with->loss, &self->net.nodes, (int32_t)with->shared.negatives, with->temperature,
                with->shared.loop.l2},
        .edges = edges,
    };
    self->net.nodes = numbering_new(memory, liked);
    return (neural_model){
        .kind = design->kind,
        .lesson = {.network = self->net.network,
                   .context = self,
                   .whole_batches = true,
                   .own_penalty = true,
                   .pace = with->schedule == SCHEDULE_LINEAR ? nn_pace_linear : NULL},
        .read = build_graph,
        .loss = loss,
        .store = store,
    };
}

status convolution_fit(const convolution_design *design, const training *data,
                       const convolution_settings *given, parts *weights) {
    SCRATCH(scratch);
    convolution_settings with = settled(design, data, given);
    TRY(check_batch(data, &with));
    sparse edges;
    if (data->given[0])
        TRY_AT(edges_read(scratch, data->given[0], data, with.extra_edges, &edges), "the graph");
    const nn_settings *loop = &with.shared.loop;
    report_note("trains with epochs %lld, batch %lld, negatives %lld, learning_rate %g and l2 %g",
                (long long)loop->epochs, (long long)loop->batch, (long long)with.shared.negatives,
                loop->learning_rate, loop->l2);
    if (with.loss == OBJECTIVE_SOFTMAX && isnan(given->temperature))
        report_note("took a temperature of %.3g for %s items", with.temperature,
                    text_count(data->taken.liked.columns).text);

    neural_model course =
        convolution_trainer(scratch, design, data, &with, data->given[0] ? &edges : NULL);
    if (with.loss == OBJECTIVE_SOFTMAX)
        with.shared.negatives = 0; /* the objective draws its own, for the batch as a whole */
    return neural_fit(&course, data, &with.shared, weights);
}
