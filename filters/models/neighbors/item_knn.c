/* item_knn: items are alike when the same users like them. With strengths x,
 *
 *     W[i, j] = sum over users u of  x[u, i] x[u, j] / (size(u)^a size(j)^b)
 *
 * where a size is a sum of squared strengths. Each row keeps its largest entries, scaled to add up
 * to 1, so that every liked item has one vote to share. */

#include "filters/math/neighbors.h"
#include "filters/models/item_weights.h"

#include <math.h>

typedef struct {
    int64_t neighbors;
    double user_discount;
    double item_discount;
} settings;

static const option options[] = {
    OPTION_INT(settings, neighbors, 100, .min = 1, .help = "most similar items kept for each item"),
    OPTION_REAL(settings, user_discount, 0.7, .max = 2,
                .help = "how much less a user with a long history says about each pair of items"),
    OPTION_REAL(settings, item_discount, 0.4, .max = 2,
                .help = "how much popular neighbours are held back; raise it for rarer items"),
    {0},
};

static double bytes(const training *data, const void *own) {
    const settings *with = own;
    const sparse *liked = &data->taken.liked;
    double shared = 0;
    for (int32_t user = 0; user < liked->rows; user++)
        shared += pow(sparse_length(liked, user), 2);
    double kept = fmin(shared, liked->columns * fmin((double)with->neighbors, liked->columns));
    return (kept + (double)sparse_entries(liked)) * (sizeof(int32_t) + sizeof(float));
}

/* [rows]: size^-power, or 0 for an empty row. */
static float *discounts(arena *memory, const sparse *strengths, double power) {
    float *result = NEW(memory, float, strengths->rows);
    for (int32_t row = 0; row < strengths->rows; row++) {
        double size = 0;
        FOR_ENTRIES (at, strengths, row)
            size += sparse_value(strengths, at) * sparse_value(strengths, at);
        result[row] = size > 0 ? (float)pow(size, -power) : 0;
    }
    return result;
}

static status fit(const training *data, const void *own, parts *weights) {
    SCRATCH(scratch);
    const settings *with = own;
    const sparse *liked = &data->taken.liked;
    sparse fans = sparse_transpose(scratch, liked);
    const float *of_user = discounts(scratch, liked, with->user_discount);
    const float *of_item = discounts(scratch, &fans, with->item_discount);

    float *discounted = fans.values ? fans.values : NEW(scratch, float, sparse_entries(&fans));
    for (int64_t at = 0; at < sparse_entries(&fans); at++)
        discounted[at] = sparse_value(&fans, at) * of_user[fans.indices[at]];
    fans.values = discounted;

    sparse nearest = nearest_neighbors(data->memory, &fans, liked, of_item, with->neighbors);
    sparse_to_shares(&nearest);
    sparse_put(weights, "sparse", &nearest);
    return OK;
}

const model_kind item_knn_model = {
    .name = "item_knn",
    .summary = "Recommend the neighbours of the items a user liked",
    .details = "Two items are alike when the same users like them, with busy users and popular "
               "items discounted. Each liked item shares one vote among its nearest neighbours. It "
               "is quick, and suits catalogues of any size.",
    .options = options,
    .bytes = bytes,
    .fit = fit,
    .load = item_weights_load,
    SCORED_IN_FULL,
};
