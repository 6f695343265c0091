#include "filters/evaluate/metrics.h"

#include <math.h>
#include <sys/param.h>

const char *const metric_names[METRIC_COUNT] = {"hit",  "miss", "precision", "recall",
                                                "ndcg", "map",  "mrr",       "graded_ndcg"};

/* Expected values over the ranks so far. */
typedef struct {
    double hits;
    double gain;
    double precisions; /* summed at the hits */
    double reciprocal;
    double no_hit; /* the chance that there has been none */
} tally;

static double discount(int64_t rank) {
    return 1 / log2((double)rank + 1);
}

/* Adds the first `places` places of a tie that follows `passed` items. */
static void add_tie(tally *sum, tie items, int64_t passed, int64_t places) {
    double chance = (double)items.relevant / items.size;
    /* Given a hit at one place, the chance of a hit at another place of the same tie. */
    double also = items.size > 1 ? (items.relevant - 1.0) / (items.size - 1) : 0;
    for (int64_t place = 0; place < places; place++) {
        int64_t rank = passed + place + 1;
        sum->gain += chance * discount(rank);
        sum->precisions += chance * (sum->hits + 1 + (double)place * also) / (double)rank;
        double first_hit = sum->no_hit * (items.relevant / (double)(items.size - place));
        sum->reciprocal += first_hit / (double)rank;
        sum->no_hit -= first_hit;
    }
    sum->hits += items.relevant * (double)places / items.size;
}

void metrics_of_list(const tie *ties, int32_t count, int32_t relevant, int64_t k,
                     double values[METRIC_COUNT]) {
    tally sum = {.no_hit = 1};
    int64_t passed = 0;
    for (int32_t at = 0; at < count && passed < k; at++) {
        if (ties[at].relevant > 0)
            add_tie(&sum, ties[at], passed, MIN(ties[at].size, k - passed));
        passed += ties[at].size;
    }
    int64_t reachable = MIN(relevant, k);
    double ideal = 0;
    for (int64_t rank = 1; rank <= reachable; rank++)
        ideal += discount(rank);
    values[METRIC_HIT] = 1 - sum.no_hit;
    values[METRIC_MISS] = sum.no_hit;
    values[METRIC_PRECISION] = sum.hits / (double)k;
    values[METRIC_RECALL] = sum.hits / relevant;
    values[METRIC_NDCG] = sum.gain / ideal;
    values[METRIC_MAP] = sum.precisions / (double)reachable;
    values[METRIC_MRR] = sum.reciprocal;
}

double metrics_graded(const tie *ties, int32_t count, const double *best, int32_t relevant,
                      int64_t k) {
    double gained = 0;
    int64_t rank = 1;
    for (int32_t at = 0; at < count && rank <= k; at++)
        for (int32_t place = 0; place < ties[at].size && rank <= k; place++)
            gained += ties[at].gain / ties[at].size * discount(rank++);
    double ideal = 0;
    for (int32_t at = 0; at < MIN(relevant, k); at++)
        ideal += best[at] * discount(at + 1);
    return ideal > 0 ? gained / ideal : 0;
}
