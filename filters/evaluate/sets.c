/* evaluate.sets: judge a ranking of sets against their true order. */

#include "filters/predict/sets.h"
#include "filters/evaluate/tau.h"
#include "filters/evaluate/truth.h"
#include "filters/math/codes.h"
#include "filters/math/random.h"
#include "filters/math/sort.h"
#include "filters/math/sparse.h"
#include "filters/math/statistics.h"
#include "pipes/sharing.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    int64_t sets;  /* 0 for a user who is not judged */
    uint64_t hash; /* of the true order */
    agreement found;
} verdict;

typedef struct {
    item_sets truth;
    double *places;   /* [the truth's rows] */
    sparse listed;    /* [the truth's users, its names]: the sets that `ranked` has */
    double *scores;   /* [entries of `listed`] */
    keyed_row *order; /* [2 * the most sets of a user] */
    double *ordered_scores;
    const uint64_t *user_hashes;
    const uint64_t *name_hashes;
    verdict *verdicts; /* [the truth's users] */
    uint64_t checksum;
} judge;

/* The users of all rounds. As in the run's means each round weighs the same, and a user is one unit
 * however many rounds judge them. */
typedef struct {
    dictionary *users;
    double *parts; /* [users] */
    double *weights;
} pool;

static status read_scores(stage *self, judge *job) {
    arena *memory = stage_arena(self);
    const item_sets *truth = &job->truth;
    table *rows;
    TRY(stage_read(self, "ranked", &rows));
    const column *users = table_find(rows, "user");
    const column *names = table_find(rows, "set");
    const double *scores = table_find(rows, "score")->numbers;
    codes_translate(users->codes, rows->rows, users->words, truth->users->words, false);
    codes_translate(names->codes, rows->rows, names->words, truth->names->words, false);
    job->listed = sparse_from_cells(memory, truth->users->words->count, truth->names->words->count,
                                    users->codes, names->codes, rows->rows);
    job->scores = NEW(memory, double, sparse_entries(&job->listed));
    int64_t matched = 0;
    for (int64_t row = 0; row < rows->rows; row++) {
        if (users->codes[row] == NO_CODE || names->codes[row] == NO_CODE)
            continue;
        job->scores[sparse_find(&job->listed, users->codes[row], names->codes[row])] = scores[row];
        matched++;
    }
    return matched > sparse_entries(&job->listed) ? refuse("`ranked` lists a user's set twice")
                                                  : OK;
}

static status refuse_set(const judge *job, int32_t set, const char *fault) {
    error_set("%s", fault);
    set_blame(&job->truth, set);
    return REFUSED;
}

/* Fills `order` with those of a user's sets that have a place, best first. order: [2 * sets] */
static status true_order(const judge *job, int32_t user, keyed_row *order, int32_t *count) {
    const item_sets *truth = &job->truth;
    *count = 0;
    for (int32_t at = truth->by_user.starts[user]; at < truth->by_user.starts[user + 1]; at++) {
        int32_t set = truth->by_user.rows[at];
        double place = job->places[set_first_row(truth, set)];
        for (int32_t each = truth->members.starts[set]; each < truth->members.starts[set + 1];
             each++) {
            double also = job->places[truth->members.rows[each]];
            if (also != place && !(isnan(also) && isnan(place)))
                return refuse_set(job, set, "its rows in `truth` differ in their place");
        }
        if (!isnan(place))
            order[(*count)++] = (keyed_row){sort_key(place), set};
    }
    sort_rows(order, order + *count, *count);
    for (int32_t at = 1; at < *count; at++)
        if (order[at].key == order[at - 1].key)
            return refuse_set(job, order[at].row, "another set has the same place in `truth`");
    return OK;
}

/* Leaving out a set that has no score would reward a model for skipping the hard ones. */
static status gather_scores(judge *job, int32_t user, const keyed_row *order, int32_t count,
                            double *scores) {
    const item_sets *truth = &job->truth;
    for (int32_t at = 0; at < count; at++) {
        int32_t name = truth->names->codes[set_first_row(truth, order[at].row)];
        int64_t entry = sparse_find(&job->listed, user, name);
        if (entry < 0 || isnan(job->scores[entry]))
            return refuse_set(job, order[at].row, "`ranked` has no score for it");
        scores[at] = job->scores[entry];
    }
    return OK;
}

static status judge_user(void *context, int64_t number) {
    judge *job = context;
    const item_sets *truth = &job->truth;
    int32_t user = (int32_t)number;
    int32_t count;
    TRY(true_order(job, user, job->order, &count));
    if (count < 2)
        return OK;
    TRY(gather_scores(job, user, job->order, count, job->ordered_scores));
    uint64_t hash = job->user_hashes[user];
    for (int32_t at = 0; at < count; at++)
        hash = random_hash(
            hash, job->name_hashes[truth->names->codes[set_first_row(truth, job->order[at].row)]]);
    job->verdicts[user] = (verdict){count, hash, agreement_of(job->ordered_scores, count)};
    return OK;
}

static status judge_users(stage *self, judge *job, table *result) {
    SCRATCH(scratch);
    const item_sets *truth = &job->truth;
    job->order = NEW(scratch, keyed_row, 2 * (int64_t)truth->by_user.largest);
    job->ordered_scores = NEW(scratch, double, truth->by_user.largest);
    job->user_hashes = dictionary_hashes(scratch, truth->users->words, 0);
    job->name_hashes = dictionary_hashes(scratch, truth->names->words, 0);
    job->verdicts = NEW(scratch, verdict, truth->by_user.count);
    TRY(truth_judge_users(self, truth->by_user.count, judge_user, job));
    TRY(stage_gather(self, job->verdicts, (size_t)truth->by_user.count * sizeof(verdict)));
    for (int32_t user = 0; user < truth->by_user.count; user++) {
        const verdict *own = &job->verdicts[user];
        if (own->sets == 0)
            continue;
        int64_t row = result->rows;
        table_resize(result, row + 1);
        result->columns[0]->codes[row] = user;
        result->columns[1]->numbers[row] = own->found.weighted_tau;
        result->columns[2]->numbers[row] = own->found.best_first;
        job->checksum += own->hash;
    }
    if (result->rows == 0)
        return refuse("no user in `truth` has two sets with a place");
    if (result->rows < truth->by_user.count)
        report_note("%s of %s users have fewer than two sets with a place, and are not judged",
                    text_count(truth->by_user.count - result->rows).text,
                    text_count(truth->by_user.count).text);
    return OK;
}

static void add_to_pool(stage *self, const table *result) {
    arena *memory = stage_lasting_arena(self);
    pool *all = stage_state(self, sizeof *all);
    all->users = all->users ? all->users : dictionary_new(memory, "user");
    const column *users = result->columns[0];
    size_t room = (size_t)(all->users->count + result->rows);
    all->parts = arena_reserve(memory, all->parts, room, sizeof *all->parts);
    all->weights = arena_reserve(memory, all->weights, room, sizeof *all->weights);
    for (int64_t row = 0; row < result->rows; row++) {
        int32_t user = dictionary_add(all->users, dictionary_word(users->words, users->codes[row]));
        all->parts[user] += result->columns[1]->numbers[row] / (double)result->rows;
        all->weights[user] += 1 / (double)result->rows;
    }
}

static status run(stage *self) {
    if (stage_round(self)->role != ROUND_SCORED)
        return truth_skip_round(self, NAMES("weighted_tau", "best_first"));
    arena *memory = stage_arena(self);
    judge job = {0};
    column *places;
    TRY(sets_read(self, "truth", &job.truth));
    TRY_AT(table_require(job.truth.rows, "place", &places), "input 'truth'");
    TRY_AT(table_numbers(memory, job.truth.rows, places, &job.places), "input 'truth'");
    TRY(read_scores(self, &job));
    table *result = table_new(memory);
    table_add(result, "user", COLUMN_TEXT, job.truth.users->words);
    table_add(result, "weighted_tau", COLUMN_NUMBER, NULL);
    table_add(result, "best_first", COLUMN_NUMBER, NULL);
    TRY(judge_users(self, &job, result));
    for (int at = 1; at < result->width; at++)
        report_metric(result->columns[at]->name,
                      spread_of(result->columns[at]->numbers, result->rows).mean);
    report_fact("truth", "%016" PRIx64, job.checksum);
    report_fact("users", "%" PRId64, result->rows);
    add_to_pool(self, result);
    return stage_emit(self, "users", result);
}

static status finish(stage *self) {
    SCRATCH(scratch);
    const pool *all = stage_state(self, sizeof *all);
    if (!all->users || all->users->count < 2)
        return OK;
    int32_t count = all->users->count;
    const int32_t *order = dictionary_order(scratch, all->users);
    double *sums = NEW(scratch, double, count);
    double *weights = NEW(scratch, double, count);
    for (int32_t at = 0; at < count; at++) {
        sums[at] = all->parts[order[at]];
        weights[at] = all->weights[order[at]];
    }
    double *means = NEW(scratch, double, RESAMPLES);
    bootstrap_means((const double *[]){sums}, 1, weights, count, BOOTSTRAP_SEED, RESAMPLES, means);
    interval found = percentile_interval(means, RESAMPLES, CONFIDENCE);
    report_metric("weighted_tau_low", found.low);
    report_metric("weighted_tau_high", found.high);
    report_fact("users", "%d", count);
    return OK;
}

const filter evaluate_sets = {
    .name = "evaluate.sets",
    .summary = "Judge rankings of sets by weighted Kendall tau",
    .details =
        "weighted_tau is the mean over users of scipy.stats.weightedtau with its defaults, between "
        "the true order and the order of the scores. best_first is the share of users whose best "
        "set comes first. Both are averaged over the orders that tied scores allow, so a constant "
        "model has a tau of exactly 0. weighted_tau_low and weighted_tau_high are its 95% "
        "bootstrap interval over the users of all scored rounds. Every set with a place needs a "
        "score, and no two sets of a user may share a place.",
    .inputs = PORTS({"ranked", "ranked_sets", "from predict.sets"},
                    {"truth", "interactions", "user, set, and place, the lowest being the best"}),
    .outputs = PORTS({"users", "metrics", "each user's weighted_tau and best_first"}),
    .run = run,
    .finish = finish,
    .sharing = SHARED_BY("user"),
};
