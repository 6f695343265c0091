/* ktcdr: dual transfer with k-means embeddings and transformer encoders. */

#include "filters/models/transfer/encoding.h"
#include "filters/models/transfer/transfer.h"

static const option options[] = {
    OPTION_INT(transfer_settings, clusters, UNSET, .min = 1, .max = MOST_CLUSTERS,
               .help = "K, for the users and for the items of each domain; unset means 5, or "
                       "fewer if there are too few"),
    OPTION_FLAG(transfer_settings, per_cluster, false,
                .help = "go on to train the networks and X apart for each cluster of users"),
    OPTION_INT(transfer_settings, layers, 1, .max = MOST_BLOCKS,
               .help = "transformer blocks in each network"),
    OPTION_INT(transfer_settings, heads, 2, .min = 1, .max = WIDEST_EMBEDDING,
               .help = "attention heads; they must divide factors"),
    TRANSFER_OPTIONS,
    {0},
};

const model_kind ktcdr_model = {
    .name = "ktcdr",
    .summary = "Predict ratings in one catalogue from a history in another, by K-TCDR",
    .details = "Each user and item is a vector from ratings and words, beside its distances to "
               "k-means centres. Each domain has a transformer encoder with an MLP head, and an "
               "orthogonal matrix X carries users between them. A user without a history in `rows` "
               "is embedded from their source history, through X. A score is the rating, plus a "
               "lift for popularity. "
               "See docs/ktcdr.md.",
    .options = options,
    .fit = transfer_fit,
    TRANSFER_KIND,
};
