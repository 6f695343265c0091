/* The fit of ktcdr and ddtcdr: vectors for each domain, examples, then the networks. */

#include "filters/models/transfer/transfer.h"

#include "filters/models/transfer/autoencoder.h"
#include "filters/models/transfer/encoding.h"
#include "filters/models/transfer/training.h"
#include "filters/models/transfer/trust.h"
#include "pipes/files.h"

#include <math.h>

const port transfer_inputs[] = {
    {"item_text", "items", "text about the items of `rows`, such as genres and tags",
     .optional = true},
    {"source_item_text", "items", "the same for the items of `source`", .optional = true},
    {0},
};

static dual_design design_of(const transfer_settings *with) {
    return (dual_design){.factors = with->factors,
                         .layers = with->layers,
                         .heads = with->heads,
                         .hidden = with->hidden,
                         .alpha = with->alpha,
                         .transfer = with->transfer,
                         .autoencoded = with->autoencoded};
}

status transfer_check(const void *settings) {
    dual_design design = design_of(settings);
    return dual_design_check(&design);
}

static dual_network declare(arena *memory, uint64_t seed, const dual_design *design,
                            const folded_domain *domains) {
    input_widths widths[DOMAINS];
    for (int side = 0; side < dual_domains(design); side++)
        widths[side] =
            (input_widths){domains[side].without->users.width, domains[side].without->items.width};
    return dual_declare(nn_network_new(memory, seed), design, widths);
}

static status autoencode(const dual_network *self, const folded_domain *domains, uint64_t seed) {
    SCRATCH(scratch);
    for (int side = 0; side < dual_domains(&self->design); side++) {
        const char *name = domain_names[side];
        TRY(autoencoder_fit(&domains[side].without->users, self->of[side].user,
                            text_format(scratch, "autoencoder of %s users", name), seed));
        TRY(autoencoder_fit(&domains[side].without->items, self->of[side].item,
                            text_format(scratch, "autoencoder of %s items", name), seed));
    }
    return OK;
}

static const char *subject_of(arena *memory, const folded_domain *domains, int count) {
    const char *subject = "";
    for (int side = 0; side < count; side++) {
        /* They follow from the ratings, the words and the seed. */
        const matrix *users = &domains[side].without->users;
        span bytes = {(const char *)users->values,
                      (size_t)users->rows * users->width * sizeof(float)};
        subject = text_format(memory, "%s %s", subject, checksum_of(bytes).text);
    }
    return subject;
}

/* Each user counts once for each rating, as in the errors that are judged. */
static const float *store_average(parts *weights, const folded_domain *target) {
    const matrix *users = &target->without->users;
    float *average = factors_add_vectors(weights, "average_user", 1, users->width).values;
    float all = (float)sparse_entries(target->ratings);
    for (int32_t user = 0; user < target->ratings->rows; user++)
        for (int32_t at = 0; at < users->width; at++)
            average[at] +=
                matrix_row(users, user)[at] * (float)sparse_length(target->ratings, user) / all;
    return average;
}

static void store(parts *weights, arena *memory, const dual_network *self, int32_t number) {
    nn_network_put(self->network, parts_child(weights, text_format(memory, "networks/%d", number)));
}

static status train_clusters(transfer_course *course, arena *memory, const dual_network *common,
                             const folded_domain *domains, parts *weights) {
    int32_t count = domains[DOMAIN_TARGET].clusters + domains[DOMAIN_SOURCE].clusters;
    for (int32_t cluster = 0; cluster < count; cluster++) {
        dual_network own = declare(memory, 0, &common->design, domains);
        for (int at = 0; at < own.network->count; at++)
            nn_parameter_copy(own.network->parameters[at], common->network->parameters[at]);
        TRY(transfer_train_cluster(course, &own, cluster));
        store(weights, memory, &own, cluster);
    }
    return OK;
}

status transfer_fit(const training *data, const void *settings, parts *weights) {
    const transfer_settings *with = settings;
    dual_design design = design_of(with);
    dual_design_put(weights, &design);
    parts_put_number(weights, "per_cluster", with->per_cluster);
    parts_put_number(weights, "popularity", with->popularity);

    SCRATCH(scratch);
    folded_domain domains[DOMAINS] = {0};
    for (int side = 0; side < dual_domains(&design); side++)
        TRY(folds_make(scratch, data, side, with, weights, &domains[side]));
    dual_network network = declare(data->memory, data->seed, &design, domains);
    if (design.autoencoded)
        TRY(autoencode(&network, domains, data->seed));

    transfer_course course = {
        .with = with,
        .examples =
            examples_make(scratch, domains, with->transfer ? data->source : NULL, with->validation),
        .range = domains[DOMAIN_TARGET].highest - domains[DOMAIN_TARGET].lowest,
        .seed = data->seed,
        .subject = subject_of(scratch, domains, dual_domains(&design)),
        .average_user = store_average(weights, &domains[DOMAIN_TARGET])};
    TRY(transfer_train(&course, &network));
    trust_put(weights, with->own_from, course.examples.crossers, course.gain);
    if (with->per_cluster)
        return train_clusters(&course, data->memory, &network, domains, weights);
    store(weights, scratch, &network, 0);
    return OK;
}

double transfer_bytes(const training *data, const void *settings) {
    const transfer_settings *with = settings;
    const sparse *ratings[] = {&data->taken.seen, &data->source->taken.seen};
    double width = (double)with->factors;
    double first = with->hidden.count ? (double)with->hidden.values[0] : 0;
    double weights = 8 * width * width * (double)with->layers + 2 * width * first +
                     hidden_weights(&with->hidden);
    double copies = with->per_cluster ? DOMAINS * fmax((double)with->clusters, USUAL_CLUSTERS) : 0;
    double bytes = 0;
    for (int side = 0; side < (with->transfer ? DOMAINS : 1); side++)
        bytes += folds_bytes(ratings[side], data->given[side] != NULL, with) +
                 (double)sparse_entries(ratings[side]) * MOST_SHOWINGS * sizeof(dual_pair) +
                 nn_train_bytes(weights) + copies * weights * sizeof(float);
    return bytes;
}
