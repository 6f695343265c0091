#include "filters/evaluate/matching.h"

#include <math.h>
#include <stdlib.h>

status matching_start(arena *memory, const pair_rows *truth, const pair_rows *answers, bool graded,
                      matching *self) {
    const column *ranks = table_find(answers->rows, "rank");
    const column *ratings = table_find(truth->rows, "rating");
    int64_t items = answers->items->words->count;
    int64_t longest = answers->by_user.largest;
    *self = (matching){.truth = *truth,
                       .answers = *answers,
                       .has_ranks = ranks != NULL,
                       .list = NEW(memory, keyed_row, 2 * longest),
                       .ties = NEW(memory, tie, longest),
                       .relevant_to = NEW(memory, int32_t, items),
                       .listed_for = NEW(memory, int32_t, items),
                       .ratings = graded && ratings ? ratings->numbers : NULL,
                       .gains = NEW(memory, double, items),
                       .best = NEW(memory, double, truth->by_user.largest)};
    TRY(table_numbers(memory, answers->rows, ranks ? ranks : table_find(answers->rows, "score"),
                      &self->places));
    return graded && !ratings ? refuse("`graded` needs ratings, but `truth` has no rating column")
                              : OK;
}

/* Returns how many distinct items are relevant to the user. */
static int32_t mark_relevant(matching *self, int32_t user) {
    const groups *by_user = &self->truth.by_user;
    int32_t count = 0;
    for (int32_t at = by_user->starts[user]; at < by_user->starts[user + 1]; at++) {
        int32_t item = self->truth.items->codes[by_user->rows[at]];
        count += self->relevant_to[item] != self->turn;
        self->relevant_to[item] = self->turn;
    }
    return count;
}

static int highest_first(const void *left, const void *right) {
    double gap = *(const double *)right - *(const double *)left;
    return (gap > 0) - (gap < 0);
}

/* Fills `gains` and `best`. An item gains its highest rating, and a missing or negative one is 0.
 */
static void grade_relevant(matching *self, int32_t user) {
    const groups *by_user = &self->truth.by_user;
    const int32_t *rows = by_user->rows + by_user->starts[user];
    int32_t count = by_user->starts[user + 1] - by_user->starts[user];
    const int32_t *items = self->truth.items->codes;
    for (int32_t at = 0; at < count; at++)
        self->gains[items[rows[at]]] = 0;
    for (int32_t at = 0; at < count; at++)
        self->gains[items[rows[at]]] = fmax(self->gains[items[rows[at]]], self->ratings[rows[at]]);
    /* Taking each gain out as it is met leaves 0 for an item's further rows. */
    for (int32_t at = 0; at < count; at++) {
        self->best[at] = self->gains[items[rows[at]]];
        self->gains[items[rows[at]]] = 0;
    }
    for (int32_t at = 0; at < count; at++)
        self->gains[items[rows[at]]] += self->best[at];
    qsort(self->best, (size_t)count, sizeof *self->best, highest_first);
}

/* Fills `list` with the user's distinct items, best first, and returns how many there are. */
static int32_t order_list(matching *self, int32_t user) {
    const groups *by_user = &self->answers.by_user;
    int32_t count = 0;
    for (int32_t at = by_user->starts[user]; at < by_user->starts[user + 1]; at++) {
        int32_t row = by_user->rows[at];
        double place = self->has_ranks ? self->places[row] : -self->places[row];
        int64_t key = isnan(place) ? INT64_MAX : sort_key(place);
        self->list[count++] = (keyed_row){key, self->answers.items->codes[row]};
    }
    sort_rows(self->list, self->list + count, count);
    int32_t distinct = 0;
    for (int32_t at = 0; at < count; at++) {
        int32_t item = self->list[at].row;
        if (self->listed_for[item] != self->turn)
            self->list[distinct++] = self->list[at];
        self->listed_for[item] = self->turn;
    }
    self->repeated += count - distinct;
    return distinct;
}

static int32_t find_ties(matching *self, int32_t length) {
    int32_t count = 0;
    for (int32_t at = 0; at < length; at++) {
        if (at == 0 || self->list[at].key != self->list[at - 1].key)
            self->ties[count++] = (tie){0};
        self->ties[count - 1].size++;
        if (self->relevant_to[self->list[at].row] == self->turn) {
            self->ties[count - 1].relevant++;
            self->ties[count - 1].gain += self->gains[self->list[at].row];
        }
    }
    return count;
}

void matching_take(matching *self, int32_t user) {
    self->turn++;
    self->relevant = mark_relevant(self, user);
    if (self->ratings)
        grade_relevant(self, user);
    self->tie_count = find_ties(self, order_list(self, user));
}

void matching_metrics(const matching *self, int64_t k, double values[METRIC_COUNT]) {
    metrics_of_list(self->ties, self->tie_count, self->relevant, k, values);
    values[METRIC_GRADED] =
        self->ratings ? metrics_graded(self->ties, self->tie_count, self->best, self->relevant, k)
                      : 0;
}

status matching_ndcg(const pair_rows *truth, const pair_rows *answers, int64_t k,
                     mean_ndcg *means) {
    SCRATCH(scratch);
    matching lists;
    TRY(matching_start(scratch, truth, answers, true, &lists));
    const table *users = truth_users(scratch, truth);
    *means = (mean_ndcg){0};
    for (int64_t row = 0; row < users->rows; row++) {
        double values[METRIC_COUNT];
        matching_take(&lists, users->columns[0]->codes[row]);
        matching_metrics(&lists, k, values);
        means->binary += values[METRIC_NDCG] / (double)users->rows;
        means->graded += values[METRIC_GRADED] / (double)users->rows;
    }
    return OK;
}
