/* evaluate.ranking: judge ranked lists, or scored candidates, against held-out interactions. */

#include "filters/evaluate/ranking.h"

#include "filters/evaluate/metrics.h"
#include "filters/math/codes.h"
#include "filters/math/sort.h"
#include "pipes/sharing.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    integer_list k;
    double relevant_from;
    bool miss_rate;
    bool graded;
    const char *signal;
} settings;

enum { USUAL_K = 10, MOST_CUTS = 100 };

static const option options[] = {
    OPTION_INTS(settings, k, UNSET, .min = 1, .max = INT32_MAX,
                .help = "how many places to judge; by default the length of the longest list, or "
                        "10 for scored candidates"),
    OPTION_REAL(settings, relevant_from, UNSET, .min = -INFINITY,
                .help =
                    "the lowest rating that makes a held-out item relevant; by default all are"),
    OPTION_FLAG(settings, miss_rate, false, .help = "also report miss@k, which is 1 - hit@k"),
    OPTION_FLAG(settings, graded, false,
                .help =
                    "also report graded_ndcg@k, in which an item gains its rating in the truth"),
    OPTION_TEXT(settings, signal, NULL,
                .help = "whose lists to judge, where predict.top gives those of several signals"),
    {0},
};

/* Settled in the first round, so that every round reports the same metrics. */
typedef struct {
    integer_list k;
    const char **names; /* for each k, those of the reported metrics; then NULL */
} cuts;

typedef struct {
    const settings *with;
    integer_list k;
    pair_rows truth;
    pair_rows answers;
    bool has_ranks;
    double *places;        /* [answers' rows]: ranks, or scores */
    int32_t *relevant_to;  /* [items]: the latest user, from 1, to whom the item is relevant */
    int32_t *listed_for;   /* [items]: likewise, whose list holds it */
    keyed_row *list;       /* [2 * the longest list]: one user's, with items in place of rows */
    tie *ties;             /* [the longest list] */
    const double *ratings; /* [truth's rows], if graded */
    double *gains;         /* [items]: to the user in `relevant_to` */
    double *best;          /* [the most rows of a user in the truth]: one user's gains */
    table *users;          /* the result */
    int64_t repeated;
    int64_t unanswered;
} judge;

static status check(const outline *self) {
    const integer_list *k = &((const settings *)self->settings)->k;
    if (k->count > MOST_CUTS)
        return refuse("k has %d values, and the limit is %d", k->count, MOST_CUTS);
    for (int at = 0; at < k->count; at++)
        for (int earlier = 0; earlier < at; earlier++)
            if (k->values[earlier] == k->values[at])
                return refuse("k lists %" PRId64 " twice", k->values[at]);
    return OK;
}

static bool is_reported(const settings *with, int which) {
    return (which != METRIC_MISS || with->miss_rate) && (which != METRIC_GRADED || with->graded);
}

static void settle_cuts(stage *self, cuts *settled, int64_t usual) {
    arena *memory = stage_lasting_arena(self);
    const settings *with = stage_settings(self);
    settled->k = with->k;
    if (settled->k.count == 0)
        settled->k = (integer_list){1, arena_copy(memory, &usual, sizeof usual)};
    settled->names = NEW(memory, const char *, settled->k.count *METRIC_COUNT + 1);
    const char **name = settled->names;
    for (int at = 0; at < settled->k.count * METRIC_COUNT; at++)
        if (is_reported(with, at % METRIC_COUNT))
            *name++ = text_format(memory, "%s@%" PRId64, metric_names[at % METRIC_COUNT],
                                  settled->k.values[at / METRIC_COUNT]);
}

/* The length of the longest list, or USUAL_K if the rows are not lists. */
static int64_t usual_k(const table *ranked) {
    SCRATCH(scratch);
    const column *users = table_find(ranked, "user");
    int32_t longest =
        groups_by_code(scratch, users->codes, ranked->rows, users->words->count).largest;
    return table_find(ranked, "rank") && longest > 0 ? longest : USUAL_K;
}

static status prepare(arena *memory, judge *job) {
    const table *rows = job->answers.rows;
    const column *ranks = table_find(rows, "rank");
    job->has_ranks = ranks != NULL;
    TRY(table_numbers(memory, rows, ranks ? ranks : table_find(rows, "score"), &job->places));
    int64_t items = job->answers.items->words->count;
    int64_t longest = job->answers.by_user.largest;
    job->relevant_to = NEW(memory, int32_t, items);
    job->listed_for = NEW(memory, int32_t, items);
    job->list = NEW(memory, keyed_row, 2 * longest);
    job->ties = NEW(memory, tie, longest);
    job->gains = NEW(memory, double, items);
    job->best = NEW(memory, double, job->truth.by_user.largest);
    if (!job->with->graded)
        return OK;
    const column *ratings = table_find(job->truth.rows, "rating");
    if (!ratings)
        return refuse("`graded` needs ratings, but `truth` has no rating column");
    job->ratings = ratings->numbers;
    return OK;
}

/* Returns how many distinct items are relevant to the user. */
static int32_t mark_relevant(judge *job, int32_t user) {
    const groups *by_user = &job->truth.by_user;
    int32_t count = 0;
    for (int32_t at = by_user->starts[user]; at < by_user->starts[user + 1]; at++) {
        int32_t item = job->truth.items->codes[by_user->rows[at]];
        count += job->relevant_to[item] != user + 1;
        job->relevant_to[item] = user + 1;
    }
    return count;
}

static int highest_first(const void *left, const void *right) {
    double gap = *(const double *)right - *(const double *)left;
    return (gap > 0) - (gap < 0);
}

/* Fills `gains` and `best`. An item gains its highest rating, and a missing or negative one is 0.
 */
static void grade_relevant(judge *job, int32_t user) {
    const groups *by_user = &job->truth.by_user;
    const int32_t *rows = by_user->rows + by_user->starts[user];
    int32_t count = by_user->starts[user + 1] - by_user->starts[user];
    const int32_t *items = job->truth.items->codes;
    for (int32_t at = 0; at < count; at++)
        job->gains[items[rows[at]]] = 0;
    for (int32_t at = 0; at < count; at++)
        job->gains[items[rows[at]]] = fmax(job->gains[items[rows[at]]], job->ratings[rows[at]]);
    /* Taking each gain out as it is met leaves 0 for an item's further rows. */
    for (int32_t at = 0; at < count; at++) {
        job->best[at] = job->gains[items[rows[at]]];
        job->gains[items[rows[at]]] = 0;
    }
    for (int32_t at = 0; at < count; at++)
        job->gains[items[rows[at]]] += job->best[at];
    qsort(job->best, (size_t)count, sizeof *job->best, highest_first);
}

/* Fills `list` with the user's distinct items, best first, and returns how many there are. */
static int32_t order_list(judge *job, int32_t user) {
    const groups *by_user = &job->answers.by_user;
    int32_t count = 0;
    for (int32_t at = by_user->starts[user]; at < by_user->starts[user + 1]; at++) {
        int32_t row = by_user->rows[at];
        double place = job->has_ranks ? job->places[row] : -job->places[row];
        int64_t key = isnan(place) ? INT64_MAX : sort_key(place);
        job->list[count++] = (keyed_row){key, job->answers.items->codes[row]};
    }
    sort_rows(job->list, job->list + count, count);
    int32_t distinct = 0;
    for (int32_t at = 0; at < count; at++) {
        int32_t item = job->list[at].row;
        if (job->listed_for[item] != user + 1)
            job->list[distinct++] = job->list[at];
        job->listed_for[item] = user + 1;
    }
    job->repeated += count - distinct;
    return distinct;
}

static int32_t find_ties(judge *job, int32_t user, int32_t length) {
    int32_t count = 0;
    for (int32_t at = 0; at < length; at++) {
        if (at == 0 || job->list[at].key != job->list[at - 1].key)
            job->ties[count++] = (tie){0};
        job->ties[count - 1].size++;
        if (job->relevant_to[job->list[at].row] == user + 1) {
            job->ties[count - 1].relevant++;
            job->ties[count - 1].gain += job->gains[job->list[at].row];
        }
    }
    return count;
}

static void mark_shown(const judge *job, int32_t ties, int64_t k, double *unshown) {
    int64_t passed = 0;
    for (int32_t at = 0; at < ties && passed < k; at++) {
        int32_t size = job->ties[at].size;
        double left_out = passed + size <= k ? 0 : 1 - (double)(k - passed) / size;
        for (int32_t place = 0; place < size; place++)
            unshown[job->list[passed++].row] *= left_out;
    }
}

/* Lines the user's list up against their truth. Gives the number of its ties. */
static int32_t match_user(judge *job, int32_t user, int32_t *relevant) {
    *relevant = mark_relevant(job, user);
    if (job->ratings)
        grade_relevant(job, user);
    return find_ties(job, user, order_list(job, user));
}

status ranking_ndcg(const pair_rows *truth, const pair_rows *answers, int64_t k, mean_ndcg *means) {
    SCRATCH(scratch);
    judge job = {.with = &(settings){.graded = true}, .truth = *truth, .answers = *answers};
    TRY(prepare(scratch, &job));
    const table *users = truth_users(scratch, truth);
    *means = (mean_ndcg){0};
    for (int64_t row = 0; row < users->rows; row++) {
        int32_t relevant;
        int32_t ties = match_user(&job, users->columns[0]->codes[row], &relevant);
        double values[METRIC_COUNT];
        metrics_of_list(job.ties, ties, relevant, k, values);
        means->binary += values[METRIC_NDCG] / (double)users->rows;
        means->graded +=
            metrics_graded(job.ties, ties, job.best, relevant, k) / (double)users->rows;
    }
    return OK;
}

static status judge_user(void *context, int64_t row) {
    judge *job = context;
    int32_t relevant;
    int32_t ties = match_user(job, job->users->columns[0]->codes[row], &relevant);
    job->unanswered += ties == 0;
    column **next = job->users->columns + 1;
    for (int64_t cut = 0; cut < job->k.count; cut++) {
        double values[METRIC_COUNT] = {0};
        metrics_of_list(job->ties, ties, relevant, job->k.values[cut], values);
        if (job->ratings)
            values[METRIC_GRADED] =
                metrics_graded(job->ties, ties, job->best, relevant, job->k.values[cut]);
        for (int at = 0; at < METRIC_COUNT; at++)
            if (is_reported(job->with, at))
                (*next++)->numbers[row] = values[at];
    }
    return OK;
}

/* Fills the metric columns of `users`, which follow its first. */
static status judge_users(stage *self, judge *job) {
    const table *users = job->users;
    TRY(truth_judge_users(self, users->rows, judge_user, job));
    for (int at = 1; at < users->width; at++)
        TRY(stage_gather(self, users->columns[at]->numbers, (size_t)users->rows * sizeof(double)));
    TRY(stage_add_up(self, &job->repeated, 1));
    TRY(stage_add_up(self, &job->unanswered, 1));
    report_rows("ignored", job->repeated, "of `ranked` that list an item again for one user");
    if (job->unanswered > 0)
        report_note("%s of %s users have no list, and score 0", text_count(job->unanswered).text,
                    text_count(users->rows).text);
    return OK;
}

/* [k.count, items]: the chance that no user's top k holds the item. The rounding of each product
 * depends on the order of the users, so this is one pass over all of them. */
static const double *chances_unshown(arena *memory, judge *job) {
    int64_t items = job->answers.items->words->count;
    double *unshown = NEW(memory, double, job->k.count *items);
    for (int64_t at = 0; at < job->k.count * items; at++)
        unshown[at] = 1;
    memset(job->listed_for, 0, (size_t)items * sizeof *job->listed_for);
    for (int64_t row = 0; row < job->users->rows; row++) {
        int32_t user = job->users->columns[0]->codes[row];
        int32_t ties = find_ties(job, user, order_list(job, user));
        for (int64_t cut = 0; cut < job->k.count; cut++)
            mark_shown(job, ties, job->k.values[cut], unshown + cut * items);
    }
    return unshown;
}

/* coverage: [k.count], the share of the training items that are in some judged user's top k */
static status measure_coverage(stage *self, judge *job, double *coverage) {
    const double *unshown = chances_unshown(stage_arena(self), job);
    alignment catalogue = {.memory = stage_arena(self), .to = job->answers.items->words};
    bool *counted = NULL;
    int64_t size = 0;
    for (;;) {
        table *batch;
        TRY(stage_next(self, "train", &batch));
        if (!batch)
            break;
        const column *items = table_find(batch, "item");
        TRY(codes_require_space(job->truth.items, "truth", items, "train"));
        alignment_update(&catalogue, items->words);
        counted = arena_reserve(stage_arena(self), counted, (size_t)items->words->count, 1);
        for (int64_t row = 0; row < batch->rows; row++) {
            int32_t code = items->codes[row];
            if (code == NO_CODE || counted[code])
                continue;
            counted[code] = true;
            size++;
            int32_t item = aligned_code(&catalogue, code);
            for (int64_t cut = 0; cut < job->k.count && item != NO_CODE; cut++)
                coverage[cut] += 1 - unshown[cut * catalogue.to->count + item];
        }
    }
    if (size == 0)
        return refuse("`train` has no items to measure coverage by");
    for (int cut = 0; cut < job->k.count; cut++)
        coverage[cut] /= (double)size;
    return OK;
}

static status report_means(stage *self, judge *job) {
    const table *users = job->users;
    double coverage[MOST_CUTS] = {0};
    if (stage_has_input(self, "train"))
        TRY(measure_coverage(self, job, coverage));
    for (int cut = 0; cut < job->k.count; cut++) {
        int64_t k = job->k.values[cut];
        if (k > job->answers.by_user.largest)
            report_note("k is %" PRId64 ", but no list has more than %d items; the places left "
                        "count as misses",
                        k, job->answers.by_user.largest);
        int per_cut = (users->width - 1) / job->k.count;
        for (int at = 0; at < per_cut; at++) {
            const column *values = users->columns[1 + cut * per_cut + at];
            double sum = 0;
            for (int64_t row = 0; row < users->rows; row++)
                sum += values->numbers[row];
            report_metric(values->name, sum / (double)users->rows);
        }
        if (stage_has_input(self, "train"))
            report_metric(text_format(stage_arena(self), "coverage@%" PRId64, k), coverage[cut]);
    }
    return OK;
}

static status skip_round(stage *self, cuts *settled) {
    if (!settled->names && stage_round(self)->role == ROUND_WARM_UP)
        return truth_skip_round(self, NAMES(NULL)); /* it has no lists to settle k by */
    if (!settled->names) {
        table *ranked;
        TRY(stage_read(self, "ranked", &ranked));
        TRY(groups_require(ranked));
        settle_cuts(self, settled, usual_k(ranked));
    }
    return truth_skip_round(self, settled->names);
}

static status run(stage *self) {
    const settings *with = stage_settings(self);
    cuts *settled = stage_state(self, sizeof *settled);
    if (stage_round(self)->role != ROUND_SCORED)
        return skip_round(self, settled);

    judge job = {.with = with};
    TRY(truth_read(self, with->relevant_from, &job.truth));
    TRY(truth_read_answers(self, "ranked", with->signal, &job.truth, &job.answers));
    if (!settled->names)
        settle_cuts(self, settled, usual_k(job.answers.rows));
    job.k = settled->k;
    if (with->k.count == 0 && table_find(job.answers.rows, "rank") &&
        job.answers.by_user.largest > job.k.values[0])
        report_note("k is %" PRId64 ", from the first round, but lists now hold up to %d items; "
                    "set `k` to judge them all",
                    job.k.values[0], job.answers.by_user.largest);
    TRY(prepare(stage_arena(self), &job));

    job.users = truth_users(stage_arena(self), &job.truth);
    for (const char **name = settled->names; *name; name++)
        table_add(job.users, *name, COLUMN_NUMBER, NULL);
    TRY(judge_users(self, &job));
    TRY(report_means(self, &job));
    truth_report(&job.truth, job.has_ranks ? NULL : &job.answers);
    return stage_emit(self, "users", job.users);
}

const filter evaluate_ranking = {
    .name = "evaluate.ranking",
    .summary = "Judge lists by hit rate, precision, recall, NDCG, MAP, MRR and coverage",
    .details = "Each metric is the mean over every user in the truth; one without a list scores 0. "
               "Rows with a `rank` column are lists in that order. Rows without one are candidates "
               "in order of score, and each metric is its exact mean over all orders of tied "
               "candidates. An item listed twice counts once. Only scored rounds are judged.",
    .inputs =
        PORTS({"ranked", "scores", "lists from predict.top, or candidates from predict.pairs"},
              {"truth", "interactions", "the held-out rows"},
              {"train", "items", "the catalogue; without it, coverage is left out", true}),
    .outputs = PORTS({"users", "metrics", "each user's metrics"}),
    .options = options,
    .check = check,
    .run = run,
    .sharing = SHARED_BY("user"),
};
