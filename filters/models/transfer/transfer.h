/* What ktcdr and ddtcdr share, which is all but their names and a few options. Their weights:
 *
 *     the dual_design, the trust, per_cluster and popularity
 *     target/, source/    basis/ and users/, which turn a history into inputs; item_width;
 *                         the lowest and highest rating
 *     items               the inputs of the target's items
 *     average_user        the mean inputs of its users
 *     networks/N/         one, or one for each cluster of users */
#pragma once

#include "filters/models/model.h"
#include "filters/models/transfer/basis.h"
#include "filters/models/transfer/network.h"
#include "filters/nn/loop.h"

enum { MOST_POPULARITY = 10 };

typedef enum { LOSS_SQUARED, LOSS_CROSS_ENTROPY } transfer_loss;
/* "squared", "cross_entropy", NULL */
extern const char *const transfer_loss_names[];

typedef struct {
    int64_t factors;
    int64_t layers;
    int64_t heads;
    integer_list hidden;
    double alpha;
    bool transfer;
    bool autoencoded;
    int64_t own_from;
    double popularity;

    int64_t clusters; /* as encoding_fit takes it */
    bool per_cluster;
    int64_t rating_factors;
    double rating_l2;
    int64_t words;
    text_list text_columns;

    transfer_loss loss;
    double validation;
    nn_settings loop;
} transfer_settings;

#define TRANSFER_OPTIONS                                                                           \
    OPTION_FLAG(transfer_settings, transfer, true,                                                 \
                .help = "false leaves the source out: one network, and no X"),                     \
        OPTION_REAL(transfer_settings, alpha, 0.1, .max = 1,                                       \
                    .help = "the other domain's share in each prediction"),                        \
        OPTION_INT(transfer_settings, own_from, 20, .min = 1, .max = INT32_MAX,                    \
                   .help =                                                                         \
                       "with this many target ratings, a user's source history no longer counts"), \
        OPTION_REAL(transfer_settings, popularity, 1, .max = MOST_POPULARITY,                      \
                    .help =                                                                        \
                        "how far lists lean to the items that many have rated; 0 sorts them by "   \
                        "predicted rating alone"),                                                 \
        OPTION_INT(transfer_settings, factors, 16, .min = 1, .max = WIDEST_EMBEDDING,              \
                   .help = "width of every embedding, and of X"),                                  \
        OPTION_HIDDEN(transfer_settings, "32", "widths of the MLP's layers before the last"),      \
        OPTION_INT(transfer_settings, rating_factors, 6, .min = 1, .max = MOST_RATING_FACTORS,     \
                   .help = "factors of the ratings in each user's and item's vector"),             \
        OPTION_REAL(                                                                               \
            transfer_settings, rating_l2, UNSET, .min = LEAST_L2, .max = MOST_L2,                  \
            .help = "penalty on those factors, as l2 in train.als; unset grows with the data"),    \
        OPTION_INT(transfer_settings, words, 32, .min = 1, .max = MOST_WORDS,                      \
                   .help = "how many words of the item text to keep: those that most items have"), \
        OPTION_LIST(transfer_settings, text_columns,                                               \
                    .help = "columns of the item text to read; unset reads all that hold text"),   \
        OPTION_CHOICE(transfer_settings, loss, "squared", .choices = transfer_loss_names,          \
                      .help = "squared or cross_entropy, of ratings scaled to 0-1"),               \
        OPTION_REAL(transfer_settings, validation, 0.1, .max = 0.5,                                \
                    .help = "share of the users that is held out at first, to find when to stop; " \
                            "0 trains for all of `epochs`"),                                       \
        NN_OPTIONS(transfer_settings, loop, 30, UNSET, UNSET, 3),                                  \
        NN_OPTION_L2(transfer_settings, loop, UNSET,                                               \
                     "weight decay; unset means 0.7 with adamw, and 0 otherwise")

/* In the order of domain_side. */
extern const port transfer_inputs[];

/* All of a model_kind but its name, texts, options and `fit`. */
#define TRANSFER_KIND                                                                              \
    .inputs = transfer_inputs, .predicts_ratings = true, .reads_source = true,                     \
    .divides = DIVIDES_STEPS, .check = transfer_check, .bytes = transfer_bytes,                    \
    .load = transfer_load, .rank = transfer_rank, .score = transfer_score

status transfer_check(const void *settings);
double transfer_bytes(const training *data, const void *settings);
status transfer_fit(const training *data, const void *settings, parts *weights);
status transfer_load(model *self, const parts *weights);
void transfer_rank(const model *self, const queries *asked, shortlist *lists);
void transfer_score(const model *self, const queries *asked, const sparse *candidates,
                    float *scores);
