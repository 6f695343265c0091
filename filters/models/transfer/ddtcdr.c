/* ddtcdr: dual transfer with autoencoder embeddings and MLPs (Li and Tuzhilin 2020). */

#include "filters/models/transfer/transfer.h"

/* The options that it lacks leave it no clusters and no transformer blocks. */
static const option options[] = {TRANSFER_OPTIONS, {0}};

static status fit(const training *data, const void *given, parts *weights) {
    transfer_settings with = *(const transfer_settings *)given;
    with.autoencoded = true;
    return transfer_fit(data, &with, weights);
}

const model_kind ddtcdr_model = {
    .name = "ddtcdr",
    .summary = "Predict ratings in one catalogue from a history in another, by DDTCDR",
    .details =
        "The baseline of ktcdr, with the same vectors and the same transfer through an "
        "orthogonal X. Its embeddings are the codes of autoencoders, and each domain's "
        "network is an MLP. A score is the rating, plus a lift for popularity. See docs/ktcdr.md.",
    .options = options,
    .fit = fit,
    TRANSFER_KIND,
};
