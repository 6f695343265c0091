/* neumf: neural matrix factorisation (He et al. 2017), and its two parts on their own. */

#include "filters/models/factors.h"
#include "filters/models/neumf/network.h"
#include "filters/models/neumf/scoring.h"

#include <math.h>
#include <sys/param.h>

/* A dot product overfits quickly, but layers alone cannot learn much under such a decay. */
#define USUAL_DECAY 3
#define MLP_DECAY 0.3

/* Every pair goes through the layers, so a large catalogue is validated on fewer users. */
enum { JUDGED_PAIRS = 8 << 20, FEWEST_JUDGED = 300 };

static const option options[] = {
    OPTION_CHOICE(neumf_settings, form, "both", .choices = neumf_form_names,
                  .help = "gmf (a weighted dot product), mlp (layers over the two vectors), or "
                          "both (their sum, each with vectors of its own)"),
    OPTION_FACTORS(neumf_settings, 64),
    OPTION_HIDDEN(neumf_settings, "[64, 32]", "widths of the layers of the mlp"),
    OPTION_REAL(neumf_settings, dropout, 0, .max = 0.9,
                .help = "share of each hidden layer's outputs that a training step drops"),
    OPTION_FLAG(neumf_settings, sparse_updates, true,
                .help = "move and decay only the vectors that a step uses; false treats all, as "
                        "PyTorch does, and needs a far lower l2"),
    NEURAL_OPTIONS(neumf_settings, 100, UNSET, 0.003, 3, 4, 0.1),
    NN_OPTION_L2(neumf_settings, shared.loop, UNSET,
                 "weight decay; unset means 3, or 0.3 for the mlp alone"),
    {0},
};

static void store(void *context, parts *weights) {
    const neumf *self = context;
    parts_put_text(weights, "form", neumf_form_names[self->with->form]);
    parts_put_number(weights, "factors", (double)self->with->factors);
    hidden_put(weights, &self->with->hidden);
    nn_network_put(self->network, weights);
}

neural_model neumf_network(const training *data, const void *given) {
    const sparse *liked = &data->taken.liked;
    neumf *self = NEW(data->memory, neumf, 1);
    *self = neumf_declare(nn_network_new(data->memory, data->seed), given, liked->columns);
    self->users = neumf_tables_new(self, "users", liked->rows);
    return (neural_model){.kind = model_kind_named("neumf"),
                          .lesson = {.network = self->network, .context = self},
                          .most_judged = MAX(JUDGED_PAIRS / liked->columns, FEWEST_JUDGED),
                          .loss = neumf_loss,
                          .store = store};
}

static status check(const void *given) {
    return hidden_check(&((const neumf_settings *)given)->hidden);
}

static status fit(const training *data, const void *given, parts *weights) {
    const neumf_settings *with = given;
    neural_settings shared = with->shared;
    if (isnan(shared.loop.l2))
        shared.loop.l2 = with->form == FORM_MLP ? MLP_DECAY : USUAL_DECAY;
    neural_model network = neumf_network(data, with);
    return neural_fit(&network, data, &shared, weights);
}

static double bytes(const training *data, const void *given) {
    const neumf_settings *with = given;
    double vectors = (double)data->taken.seen.rows + data->taken.seen.columns;
    double tables = (with->form == FORM_BOTH ? 2 : 1) * vectors * (double)with->factors;
    double units = hidden_units(&with->hidden) + (double)with->factors;
    return neural_bytes(data, tables + hidden_weights(&with->hidden)) +
           neural_step_bytes(data, &with->shared, 4 * units);
}

const model_kind neumf_model = {
    .name = "neumf",
    .summary = "Learn user and item vectors, and a network that scores a pair of them",
    .details = "Neural matrix factorisation: a score is the logit that a pair is liked rather than "
               "drawn at random. Counts are ignored. Unset, batch is a 200th of the liked pairs. "
               "Ranking runs the layers for every user and "
               "item, so it is slow on a large catalogue. A new user's vectors are learned from "
               "their history, with all else held still. See docs/dmf.md.",
    .options = options,
    .check = check,
    .bytes = bytes,
    .divides = DIVIDES_STEPS,
    .fit = fit,
    .load = neumf_load,
    .rank = neumf_rank,
    .score = neumf_score,
    .similar = neumf_similar,
    .explain = neumf_explain,
};
