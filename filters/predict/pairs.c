/* predict.pairs: a score for each given user and item. */

#include "filters/models/prior.h"
#include "filters/predict/audience.h"
#include "pipes/sharing.h"

typedef struct {
    const char *signal;
} settings;

static const option options[] = {
    OPTION_TEXT(settings, signal, NULL, .help = SIGNAL_HELP),
    {0},
};

/* [audience]: only of those with a fallback. fallback: [rows] */
static const double *user_offsets(arena *memory, const rating_prior *prior, const audience *asked,
                                  const pair_set *pairs, const int64_t *fallback, int64_t rows) {
    bool *needed = NEW(memory, bool, asked->ids->count);
    for (int64_t row = 0; row < rows; row++)
        needed[pairs->user_of[row]] |= fallback[row] != 0;
    double *offsets = NEW(memory, double, asked->ids->count);
    for (int32_t who = 0; who < asked->ids->count; who++) {
        if (!needed[who])
            continue;
        SCRATCH(scratch);
        queries one = audience_queries(scratch, asked, who, 1);
        offsets[who] = prior_offset(prior, &one);
    }
    return offsets;
}

static void add_predictions(table *result, const audience *asked, const pair_set *pairs) {
    SCRATCH(scratch);
    const rating_prior *prior = prior_fit(scratch, asked->model);
    const double *scores = table_find(result, "score")->numbers;
    const int64_t *fallback = table_find(result, "fallback")->integers;
    const double *offsets = user_offsets(scratch, prior, asked, pairs, fallback, result->rows);
    column *predictions = table_add(result, "prediction", COLUMN_NUMBER, NULL);
    predictions->single = true;
    for (int64_t row = 0; row < result->rows; row++)
        predictions->numbers[row] =
            prior_rating(prior, offsets[pairs->user_of[row]],
                         (scored){pairs->item_of[row], (float)scores[row]}, fallback[row]);
}

/* Just the user and the item, of the rows that have both. */
static table *complete_pairs(arena *memory, const table *rows) {
    table *named = table_new(memory);
    table_resize(named, rows->rows);
    const column *users = table_share(named, "user", table_find(rows, "user"));
    const column *items = table_share(named, "item", table_find(rows, "item"));
    uint8_t *complete = NEW(memory, uint8_t, rows->rows);
    for (int64_t row = 0; row < rows->rows; row++)
        complete[row] = users->codes[row] != NO_CODE && items->codes[row] != NO_CODE;
    table *kept = table_where(memory, named, complete, 1);
    report_rows("skipped", rows->rows - kept->rows, "without a user or an item");
    return kept;
}

static status add_scores(stage *self, table *result, const audience *asked, const pair_set *pairs) {
    SCRATCH(scratch);
    pair_answers given;
    TRY(audience_score(self, scratch, asked, &pairs->matrix, &given));
    column *scores = table_add(result, "score", COLUMN_NUMBER, NULL);
    column *fallback = table_add(result, "fallback", COLUMN_INTEGER, NULL);
    scores->single = true;
    int64_t fallbacks = 0;
    for (int64_t row = 0; row < result->rows; row++) {
        int64_t entry = sparse_find(&pairs->matrix, pairs->user_of[row], pairs->item_of[row]);
        scores->numbers[row] = given.scores[entry];
        fallback->integers[row] = given.fallback[entry];
        fallbacks += given.fallback[entry];
    }
    report_rows("marked", fallbacks, "as fallback, since the model has no score for them");
    return OK;
}

static status run(stage *self) {
    const settings *with = stage_settings(self);
    arena *memory = stage_arena(self);
    model *trained;
    table *rows;
    briefing told;
    TRY(read_model(self, &trained));
    TRY(stage_read(self, "pairs", &rows));
    if (stage_round(self)->role == ROUND_WARM_UP)
        rows = table_like(memory, rows);
    else
        TRY(model_choose_signal(trained, with->signal));
    TRY(read_briefing(self, &told));

    audience asked;
    table *result = complete_pairs(memory, rows);
    TRY(audience_gather(memory, trained, table_find(result, "user")->words, &told, &asked));
    pair_set pairs = audience_pairs(memory, &asked, result);
    TRY(add_scores(self, result, &asked, &pairs));
    if (trained->kind->predicts_ratings)
        add_predictions(result, &asked, &pairs);
    return stage_emit(self, "scores", result);
}

const filter predict_pairs = {
    .name = "predict.pairs",
    .summary = "Score given pairs of user and item",
    .details = "Rows keep their order, and each score is the one that predict.top gives, fallbacks "
               "included; seen items are scored too. A model that predicts ratings adds the column "
               "`prediction`: the score held within the scale of the training ratings or, for a "
               "fallback, the mean rating adjusted by what is known of the user and the item. A "
               "warm-up round gives no rows.",
    .inputs = PORTS(MODEL_PORT, {"pairs", "interactions", "only the user and the item are read"},
                    HISTORY_PORT, PROFILES_PORT, SOURCE_HISTORY_PORT),
    .outputs = PORTS({"scores", "scores", "user, item, score, fallback and perhaps prediction"}),
    .options = options,
    .run = run,
    .sharing = SHARED_BY("user"),
};
