/* evaluate.ranking: judge ranked lists, or scored candidates, against held-out interactions. */

#include "filters/evaluate/coverage.h"
#include "pipes/sharing.h"

#include <inttypes.h>
#include <math.h>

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
    OPTION_REAL(
        settings, relevant_from, UNSET, .min = -INFINITY,
        .help = "the lowest rating that makes a rated, held-out item relevant; by default all are"),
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
    matching lists;
    table *users; /* the result */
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

static status judge_user(void *context, int64_t row) {
    judge *job = context;
    matching_take(&job->lists, job->users->columns[0]->codes[row]);
    job->unanswered += job->lists.tie_count == 0;
    column **next = job->users->columns + 1;
    for (int64_t cut = 0; cut < job->k.count; cut++) {
        double values[METRIC_COUNT];
        matching_metrics(&job->lists, job->k.values[cut], values);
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
    TRY(stage_add_up(self, &job->lists.repeated, 1));
    TRY(stage_add_up(self, &job->unanswered, 1));
    report_rows("ignored", job->lists.repeated, "of `ranked` that list an item again for one user");
    if (job->unanswered > 0)
        report_note("%s of %s users have no list, and score 0", text_count(job->unanswered).text,
                    text_count(users->rows).text);
    return OK;
}

static status report_means(stage *self, judge *job) {
    const table *users = job->users;
    double coverage[MOST_CUTS] = {0};
    if (stage_has_input(self, "train"))
        TRY(coverage_measure(self, &job->lists, users, job->k, coverage));
    for (int cut = 0; cut < job->k.count; cut++) {
        int64_t k = job->k.values[cut];
        if (k > job->lists.answers.by_user.largest)
            report_note("k is %" PRId64 ", but no list has more than %d items; the places left "
                        "count as misses",
                        k, job->lists.answers.by_user.largest);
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
    pair_rows truth;
    pair_rows answers;
    TRY(truth_read(self, with->relevant_from, &truth));
    TRY(truth_read_answers(self, "ranked", with->signal, &truth, &answers));
    if (!settled->names)
        settle_cuts(self, settled, usual_k(answers.rows));
    job.k = settled->k;
    if (with->k.count == 0 && table_find(answers.rows, "rank") &&
        answers.by_user.largest > job.k.values[0])
        report_note("k is %" PRId64 ", from the first round, but lists now hold up to %d items; "
                    "set `k` to judge them all",
                    job.k.values[0], answers.by_user.largest);
    TRY(matching_start(stage_arena(self), &truth, &answers, with->graded, &job.lists));

    job.users = truth_users(stage_arena(self), &truth);
    for (const char **name = settled->names; *name; name++)
        table_add(job.users, *name, COLUMN_NUMBER, NULL);
    TRY(judge_users(self, &job));
    TRY(report_means(self, &job));
    truth_report(&truth, job.lists.has_ranks ? NULL : &answers);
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
