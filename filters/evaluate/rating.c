/* evaluate.rating: judge predicted ratings against held-out ones. */

#include "filters/evaluate/matching.h"
#include "filters/math/codes.h"
#include "filters/math/random.h"
#include "filters/math/sort.h"
#include "filters/train/train.h"
#include "pipes/sharing.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    int64_t k;
} settings;

static const option options[] = {
    OPTION_INT(settings, k, 0, .max = INT32_MAX,
               .help = "also judge this many places by NDCG: order_ndcg@k of each user's scored "
                       "pairs, and ndcg@k and graded_ndcg@k of `ranked`; 0 for none"),
    {0},
};

typedef struct {
    int64_t count;
    double absolute;
    double squared;
} errors;

typedef struct {
    pair_rows truth;
    pair_rows answers;
    const double *ratings;  /* [truth's rows] */
    double *predictions;    /* [answers' rows] */
    int32_t *predicted_for; /* [items]: the latest user, from 1, with a prediction for the item */
    double *predicted;      /* [items]: that prediction */
    table *users;           /* the result */
    errors *sums;           /* [its rows] */
} judge;

static status check(const outline *self) {
    if (self->sources[port_position(self->filter->inputs, "ranked")] &&
        ((const settings *)self->settings)->k == 0)
        return refuse("set `k` to judge the lists in `ranked`");
    const outline *source = self->sources[0];
    if (source && same(source->filter->name, "predict.top"))
        return refuse("predict.top lists only the best items; score the truth with predict.pairs");
    if (!source || !same(source->filter->name, "predict.pairs"))
        return OK;
    const model_kind *kind = train_kind_feeding(source, "model");
    if (kind && !kind->predicts_ratings)
        return refuse("the scores of %s rank items, and are not ratings; use train.als, or "
                      "evaluate.ranking",
                      kind->name);
    return OK;
}

static status prepare(stage *self, judge *job) {
    arena *memory = stage_arena(self);
    TRY(truth_read(self, -INFINITY, &job->truth));
    TRY(truth_read_answers(self, "scores", NULL, &job->truth, &job->answers));
    const column *predictions = table_find(job->answers.rows, "prediction");
    if (!predictions)
        return refuse("`scores` has no column 'prediction', so its model does not predict ratings; "
                      "use train.als, or evaluate.ranking");
    TRY(table_numbers(memory, job->answers.rows, predictions, &job->predictions));
    job->ratings = table_find(job->truth.rows, "rating")->numbers;
    job->predicted_for = NEW(memory, int32_t, job->answers.items->words->count);
    job->predicted = NEW(memory, double, job->answers.items->words->count);
    return OK;
}

static status refuse_pair(const judge *job, const char *fault, int32_t user, int32_t item) {
    span user_id = dictionary_word(job->truth.users->words, user);
    span item_id = dictionary_word(job->truth.items->words, item);
    return refuse("`scores` has %s for user '%.*s' and item '%.*s'", fault, SHOW(user_id),
                  SHOW(item_id));
}

static status gather_predictions(judge *job, int32_t user) {
    const groups *by_user = &job->answers.by_user;
    for (int32_t at = by_user->starts[user]; at < by_user->starts[user + 1]; at++) {
        int32_t item = job->answers.items->codes[by_user->rows[at]];
        double prediction = job->predictions[by_user->rows[at]];
        if (isnan(prediction))
            continue;
        if (job->predicted_for[item] == user + 1 && job->predicted[item] != prediction)
            return refuse_pair(job, "two different predictions", user, item);
        job->predicted_for[item] = user + 1;
        job->predicted[item] = prediction;
    }
    return OK;
}

/* Leaving out a pair that has no prediction would reward a model for skipping the hard ones. */
static status judge_user(void *context, int64_t row) {
    judge *job = context;
    int32_t user = job->users->columns[0]->codes[row];
    errors *sum = &job->sums[row];
    TRY(gather_predictions(job, user));
    const groups *by_user = &job->truth.by_user;
    for (int32_t at = by_user->starts[user]; at < by_user->starts[user + 1]; at++) {
        int32_t item = job->truth.items->codes[by_user->rows[at]];
        if (job->predicted_for[item] != user + 1)
            return refuse_pair(job, "no prediction", user, item);
        double error = job->predicted[item] - job->ratings[by_user->rows[at]];
        sum->count++;
        sum->absolute += fabs(error);
        sum->squared += error * error;
    }
    return OK;
}

/* The fact "truth" covers only which pairs were rated. */
static void report_ratings(const judge *job) {
    SCRATCH(scratch);
    const groups *by_user = &job->truth.by_user;
    const uint64_t *users = dictionary_hashes(scratch, job->truth.users->words, 0);
    const uint64_t *items = dictionary_hashes(scratch, job->truth.items->words, 0);
    uint64_t sum = 0;
    for (int32_t user = 0; user < by_user->count; user++) {
        for (int32_t at = by_user->starts[user]; at < by_user->starts[user + 1]; at++) {
            int32_t row = by_user->rows[at];
            uint64_t pair = random_hash(users[user], items[job->truth.items->codes[row]]);
            sum += random_hash(pair, (uint64_t)sort_key(job->ratings[row]));
        }
    }
    report_fact("ratings", "%016" PRIx64, sum);
}

/* A score may hold more than the rating, such as a lift for popularity. */
static pair_rows scored_by_prediction(arena *memory, const pair_rows *answers) {
    pair_rows sorted = *answers;
    sorted.rows = table_new(memory);
    table_resize(sorted.rows, answers->rows->rows);
    table_share(sorted.rows, "score", table_find(answers->rows, "prediction"));
    return sorted;
}

static status report_ndcg(stage *self, judge *job, int64_t k) {
    arena *memory = stage_arena(self);
    mean_ndcg means;
    pair_rows rated = scored_by_prediction(memory, &job->answers);
    TRY(matching_ndcg(&job->truth, &rated, k, &means));
    report_metric(text_format(memory, "order_ndcg@%" PRId64, k), means.graded);
    if (!stage_has_input(self, "ranked"))
        return OK;
    pair_rows lists;
    TRY(truth_read_answers(self, "ranked", NULL, &job->truth, &lists));
    TRY(matching_ndcg(&job->truth, &lists, k, &means));
    report_metric(text_format(memory, "ndcg@%" PRId64, k), means.binary);
    report_metric(text_format(memory, "graded_ndcg@%" PRId64, k), means.graded);
    return OK;
}

static status run(stage *self) {
    if (stage_round(self)->role != ROUND_SCORED)
        return truth_skip_round(self, NAMES("mae", "rmse", "weight"));
    judge job = {0};
    TRY(prepare(self, &job));
    table *users = job.users = truth_users(stage_arena(self), &job.truth);
    job.sums = NEW(stage_arena(self), errors, users->rows);
    TRY(truth_judge_users(self, users->rows, judge_user, &job));
    TRY(stage_gather(self, job.sums, (size_t)users->rows * sizeof *job.sums));
    double *maes = table_add(users, "mae", COLUMN_NUMBER, NULL)->numbers;
    double *rmses = table_add(users, "rmse", COLUMN_NUMBER, NULL)->numbers;
    double *weights = table_add(users, "weight", COLUMN_NUMBER, NULL)->numbers;
    errors all = {0};
    for (int64_t row = 0; row < users->rows; row++) {
        errors own = job.sums[row];
        maes[row] = own.absolute / (double)own.count;
        rmses[row] = sqrt(own.squared / (double)own.count);
        weights[row] = (double)own.count;
        all =
            (errors){all.count + own.count, all.absolute + own.absolute, all.squared + own.squared};
    }
    if (!isfinite(all.squared))
        return refuse("the errors are too large to add up");
    report_metric("mae", all.absolute / (double)all.count);
    report_metric("rmse", sqrt(all.squared / (double)all.count));
    truth_report(&job.truth, &job.truth);
    report_ratings(&job);
    int64_t k = ((const settings *)stage_settings(self))->k;
    if (k > 0)
        TRY(report_ndcg(self, &job, k));
    return stage_emit(self, "users", users);
}

const filter evaluate_rating = {
    .name = "evaluate.rating",
    .summary = "Judge predicted ratings by MAE and RMSE",
    .details =
        "It reads the column `prediction`, which predict.pairs adds for a model that predicts "
        "ratings. Every rated row of the truth needs a prediction, and counts equally, so "
        "the figures are not the means of the users' own. Only scored rounds are judged.",
    .inputs = PORTS(
        {"scores", "scores", "the truth's pairs, scored by predict.pairs"},
        {"truth", "interactions", "the held-out rows, with ratings"},
        {"ranked", "scores", "lists from predict.top, to judge by NDCG as well", .optional = true}),
    .outputs =
        PORTS({"users", "metrics", "each user's metrics, with the number of ratings as `weight`"}),
    .options = options,
    .check = check,
    .run = run,
    .sharing = SHARED_BY("user"),
};
