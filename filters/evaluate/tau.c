/* A pair weighs w(i) + w(j), with w = 1 / (1 + place from 0), so the signed sum over the pairs is
 * the sum over candidates of w(i) * (pairs with i that agree - those that disagree). Tau is the
 * mean of that sum under the true places and under the predicted ones, over the weight of all
 * pairs. Over the orders of a tie, its own pairs cancel, and each member has its mean weight. */
#include "filters/evaluate/tau.h"

#include "filters/math/sort.h"
#include "pipes/arena.h"

/* The predicted places first .. end), from 0, that a candidate shares with its equals. */
typedef struct {
    int32_t first;
    int32_t end;
    double weight;
} standing;

static const standing *standings_of(arena *memory, const double *scores, int32_t count) {
    keyed_row *order = NEW(memory, keyed_row, 2 * (int64_t)count);
    for (int32_t at = 0; at < count; at++)
        order[at] = (keyed_row){sort_key(-scores[at]), at};
    sort_rows(order, order + count, count);
    standing *standings = NEW(memory, standing, count);
    for (int32_t first = 0, end = 0; first < count; first = end) {
        double sum = 0;
        while (end < count && order[end].key == order[first].key)
            sum += 1.0 / ++end;
        for (int32_t at = first; at < end; at++)
            standings[order[at].row] = (standing){first, end, sum / (end - first)};
    }
    return standings;
}

/* A Fenwick tree counts the candidates met so far by their predicted place. tree: [count + 1] */
static int64_t met_before(const int32_t *tree, int32_t place) {
    int64_t met = 0;
    for (; place > 0; place &= place - 1)
        met += tree[place];
    return met;
}

static void meet(int32_t *tree, int32_t count, int32_t place) {
    for (int64_t at = place + 1; at <= count; at += at & -at)
        tree[at]++;
}

agreement agreement_of(const double *scores, int32_t count) {
    SCRATCH(scratch);
    const standing *standings = standings_of(scratch, scores, count);
    int32_t *tree = NEW(scratch, int32_t, (int64_t)count + 1);
    double sum = 0;
    double whole = 0;
    for (int32_t at = 0; at < count; at++) {
        standing own = standings[at];
        int64_t better_above = met_before(tree, own.first);
        int64_t better_below = at - met_before(tree, own.end);
        int64_t worse_above = own.first - better_above;
        int64_t worse_below = count - own.end - better_below;
        int64_t balance = better_above + worse_below - better_below - worse_above;
        double weight = 1.0 / (at + 1);
        sum += (double)balance * (weight + own.weight);
        whole += (count - 1.0) * (weight + weight);
        meet(tree, count, own.first);
    }
    return (agreement){sum / whole, standings[0].first == 0 ? 1.0 / standings[0].end : 0};
}
