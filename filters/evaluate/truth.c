#include "filters/evaluate/truth.h"

#include "filters/math/codes.h"
#include "filters/math/random.h"
#include "pipes/sharing.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

/* Lists can be long, so only the columns that an evaluator reads are held. */
static table *judged_columns(arena *memory, const table *batch) {
    const char *place = table_find(batch, "rank") ? "rank" : "score";
    table *kept = table_new(memory);
    kept->rows = batch->rows;
    for (const char *const *name = NAMES("user", "item", "rating", "prediction", "signal", place);
         *name; name++)
        if (table_find(batch, *name))
            table_share(kept, *name, table_find(batch, *name));
    return kept;
}

static status read_pairs(stage *self, const char *input, pair_rows *pairs) {
    table *batch;
    TRY(stage_next(self, input, &batch));
    pairs->rows = table_like(stage_arena(self), judged_columns(stage_arena(self), batch));
    while (batch) {
        SCRATCH(scratch);
        table_append(pairs->rows, judged_columns(scratch, batch));
        TRY(stage_next(self, input, &batch));
    }
    pairs->users = table_find(pairs->rows, "user");
    pairs->items = table_find(pairs->rows, "item");
    return groups_require(pairs->rows);
}

/* [rows]: each row's user, or NO_CODE if the row lacks its user or its item. */
static int32_t *named_users(arena *memory, const pair_rows *pairs, const char *input) {
    int32_t *users = NEW(memory, int32_t, pairs->rows->rows);
    int64_t unnamed = 0;
    for (int64_t row = 0; row < pairs->rows->rows; row++) {
        users[row] = pairs->items->codes[row] == NO_CODE ? NO_CODE : pairs->users->codes[row];
        unnamed += users[row] == NO_CODE;
    }
    report_rows("ignored", unnamed, "of `%s` without a user or an item", input);
    return users;
}

/* What a row must be to count, for a message. */
static const char *requirement(arena *memory, double relevant_from) {
    return isinf(relevant_from) ? "rated" : text_format(memory, "rated %g or more", relevant_from);
}

static status ignore_irrelevant(const table *rows, double relevant_from, int32_t *users) {
    SCRATCH(scratch);
    const char *rated = requirement(scratch, relevant_from);
    const column *ratings = table_find(rows, "rating");
    if (!ratings)
        return refuse("only rows that are %s count, but `truth` has no rating column", rated);
    int64_t ignored = 0;
    for (int64_t row = 0; row < rows->rows; row++) {
        /* As in training, an item that was taken and never rated is liked. */
        double rating = ratings->numbers[row];
        if (users[row] == NO_CODE ||
            (isnan(rating) ? isfinite(relevant_from) : rating >= relevant_from))
            continue;
        users[row] = NO_CODE;
        ignored++;
    }
    report_rows("ignored", ignored, "of `truth` not %s", rated);
    return OK;
}

status truth_read(stage *self, double relevant_from, pair_rows *truth) {
    TRY(read_pairs(self, "truth", truth));
    SCRATCH(scratch);
    int32_t *users = named_users(scratch, truth, "truth");
    if (!isnan(relevant_from))
        TRY(ignore_irrelevant(truth->rows, relevant_from, users));
    truth->by_user =
        groups_by_code(stage_arena(self), users, truth->rows->rows, truth->users->words->count);
    if (truth->by_user.largest > 0 || stage_round(self)->role != ROUND_SCORED)
        return OK;
    if (isnan(relevant_from))
        return refuse("`truth` has no rows to judge by");
    return refuse("`truth` has no rows that are %s", requirement(scratch, relevant_from));
}

static status keep_signal(pair_rows *answers, const char *signal) {
    arena *memory = answers->rows->memory;
    const column *signals = table_find(answers->rows, "signal");
    if (!signals)
        return signal ? refuse("there is no column `signal` to find '%s' in; give predict.top "
                               "several signals, or leave `signal` unset here",
                               signal)
                      : OK;
    int32_t count = signals->words->count;
    if (answers->rows->rows == 0 || (!signal && count <= 1))
        return OK;
    const char **names = NEW(memory, const char *, count + 1);
    for (int32_t code = 0; code < count; code++)
        names[code] = text_from(memory, dictionary_word(signals->words, code));
    if (!signal)
        return refuse("the lists are of several signals; set `signal` to one of %s",
                      text_join(memory, names, ", "));
    int wanted = text_position(names, signal);
    if (wanted < 0)
        return refuse_unknown("signal", signal, names);
    uint8_t *marks = NEW(memory, uint8_t, answers->rows->rows);
    for (int64_t row = 0; row < answers->rows->rows; row++)
        marks[row] = signals->codes[row] == wanted;
    answers->rows = table_where(memory, answers->rows, marks, 1);
    answers->users = table_find(answers->rows, "user");
    answers->items = table_find(answers->rows, "item");
    return OK;
}

status truth_read_answers(stage *self, const char *input, const char *signal, pair_rows *truth,
                          pair_rows *answers) {
    TRY(read_pairs(self, input, answers));
    TRY_AT(keep_signal(answers, signal), "`%s`", input);
    TRY(codes_require_space(truth->users, "truth", answers->users, input));
    TRY(codes_require_space(truth->items, "truth", answers->items, input));
    SCRATCH(scratch);
    int32_t *users = named_users(scratch, answers, input);
    codes_translate(users, answers->rows->rows, answers->users->words, truth->users->words, false);
    answers->by_user =
        groups_by_code(stage_arena(self), users, answers->rows->rows, truth->by_user.count);

    column *items = table_find(truth->rows, "item");
    codes_translate(items->codes, truth->rows->rows, items->words, answers->items->words, true);
    items->words = answers->items->words;
    return OK;
}

static bool is_judged(const pair_rows *truth, int32_t user) {
    return truth->by_user.starts[user + 1] > truth->by_user.starts[user];
}

/* A sum over the judged users' distinct pairs, so that neither order nor repeats change it. */
static void report_pairs(const char *fact, const pair_rows *truth, const pair_rows *pairs) {
    SCRATCH(scratch);
    const uint64_t *users = dictionary_hashes(scratch, truth->users->words, 0);
    const uint64_t *items = dictionary_hashes(scratch, pairs->items->words, 0);
    const int32_t *firsts = groups_first_alike(scratch, &pairs->by_user, pairs->items->codes,
                                               pairs->rows->rows, pairs->items->words->count);
    uint64_t sum = 0;
    for (int32_t user = 0; user < pairs->by_user.count; user++) {
        for (int32_t at = pairs->by_user.starts[user]; at < pairs->by_user.starts[user + 1]; at++) {
            int32_t row = pairs->by_user.rows[at];
            if (firsts[row] == row && is_judged(truth, user))
                sum += random_hash(users[user], items[pairs->items->codes[row]]);
        }
    }
    report_fact(fact, "%016" PRIx64, sum);
}

void truth_report(const pair_rows *truth, const pair_rows *candidates) {
    report_pairs("truth", truth, truth);
    if (candidates)
        report_pairs("candidates", truth, candidates);
    else
        report_fact("candidates", "all");
    SCRATCH(scratch);
    report_fact("users", "%" PRId64, truth_users(scratch, truth)->rows);
}

table *truth_users(arena *memory, const pair_rows *truth) {
    table *rows = table_new(memory);
    column *users = table_add(rows, "user", COLUMN_TEXT, truth->users->words);
    table_resize(rows, truth->by_user.count);
    int32_t count = 0;
    for (int32_t user = 0; user < truth->by_user.count; user++)
        if (is_judged(truth, user))
            users->codes[count++] = user;
    table_resize(rows, count);
    return rows;
}

status truth_judge_users(stage *self, int64_t count, status (*judge)(void *job, int64_t number),
                         void *job) {
    enum { USERS_PER_PIECE = 256 };
    for (int64_t first = 0; first < count; first += USERS_PER_PIECE)
        if (stage_claim(self))
            for (int64_t number = first; number < MIN(count, first + USERS_PER_PIECE); number++)
                TRY(judge(job, number));
    return OK;
}

status truth_skip_round(stage *self, const char *const *metrics) {
    table *batch;
    TRY(stage_next(self, "truth", &batch));
    table *rows = table_new(stage_arena(self));
    table_add(rows, "user", COLUMN_TEXT, table_find(batch, "user")->words);
    for (; *metrics; metrics++)
        table_add(rows, *metrics, COLUMN_NUMBER, NULL);
    return stage_emit(self, "users", rows);
}
