/* clean.split: divide interactions into training, validation and test rows. */

#include "filters/clean/cold.h"
#include "filters/clean/emit.h"
#include "filters/clean/holdout.h"
#include "filters/math/codes.h"
#include "filters/math/dates.h"
#include "filters/math/random.h"
#include "filters/math/sparse.h"

typedef enum { BY_RANDOM, BY_TIME, BY_CUTOFF, BY_LAST, BY_FOLDS, BY_USERS, BY_USER_FOLDS } method;
enum { TIES_TOGETHER, TIES_ROW };

typedef struct {
    int by;
    double test;
    double validation;
    const char *cutoff;
    const char *test_users;
    const char *encoding;
    int64_t folds;
    int ties;
    bool repeats;
    bool final;
} settings;

static const char *const methods[] = {"random", "time",  "cutoff",     "last",
                                      "folds",  "users", "user_folds", NULL};

static const option options[] = {
    OPTION_CHOICE(settings, by, NULL, .choices = methods,
                  .help = "the kind of split; by default time, or random if there are no times"),
    OPTION_REAL(settings, test, 0.2, .max = 1, .help = "the share to hold out for testing"),
    OPTION_REAL(settings, validation, 0, .max = 1,
                .help = "the share of what is not test to hold out for validation, likewise"),
    OPTION_TEXT(settings, cutoff, NULL,
                .help = "with `by: cutoff`, the date at which the test rows begin; it replaces "
                        "the `test` share"),
    OPTION_INPUT(settings, test_users,
                 .help = "with `by: users`, a file with the id of each test user on a line; it "
                         "replaces the `test` share"),
    OPTION_TEXT(settings, encoding, NULL, .help = "of `test_users`, if it is not UTF-8"),
    OPTION_INT(settings, folds, 5, .min = 2, .max = 1000,
               .help = "with `by: folds` or `user_folds`, how many"),
    OPTION_CHOICE(settings, ties, "together", .choices = NAMES("together", "row"),
                  .help = "rows with one time stay together, as a basket, or follow file order"),
    OPTION_FLAG(settings, repeats, false,
                .help = "let a pair of user and item be both trained and tested on"),
    OPTION_FLAG(settings, final, false,
                .help =
                    "end with a final round that holds no test rows out, for the model to keep"),
    {0},
};

typedef struct {
    settings with;
    table *rows;
    const column *users;
    const column *items;
    groups by_user;
    int32_t *pairs; /* [rows]: the first row with the same user and item */
    uint8_t *parts; /* [rows] */
    holdout rule;
    table *given; /* the test rows, if they came ready */
} split;

static bool uses_time(int by) {
    return by == BY_TIME || by == BY_CUTOFF || by == BY_LAST;
}

static bool makes_folds(int by) {
    return by == BY_FOLDS || by == BY_USER_FOLDS;
}

static bool moves_users(int by) {
    return by == BY_USERS || by == BY_USER_FOLDS;
}

static status parse_cutoff(const char *text, int64_t *time) {
    if (!date_parse(span_of(text), ORDER_AUTO, time))
        return refuse("cutoff '%s' is not a date with one meaning; write it as 2024-01-31", text);
    return OK;
}

static status check(const outline *self) {
    const settings *with = self->settings;
    if (with->test == 1 || with->validation == 1)
        return refuse("a share of 1 leaves nothing to train on");
    if (with->validation == 0 && self->used[port_position(self->filter->outputs, "validation")])
        return refuse("the output `validation` is read, but its share is 0; set `validation`");
    if (with->test == 0 && !with->cutoff && !with->test_users && !makes_folds(with->by) &&
        self->used[port_position(self->filter->outputs, "test")])
        return refuse("the output `test` is read, but its share is 0; set `test`");
    if (with->cutoff && with->by != BY_CUTOFF)
        return refuse("`cutoff` needs `by: cutoff`");
    if (with->by != BY_USERS &&
        (with->test_users || self->sources[port_position(self->filter->inputs, "among")]))
        return refuse("`%s` needs `by: users`", with->test_users ? "test_users" : "among");
    int64_t time;
    return with->cutoff ? parse_cutoff(with->cutoff, &time) : OK;
}

/* What was done, in words. It is also how two runs are known to have split alike. */
static const char *describe(arena *memory, const split *job) {
    const settings *with = &job->with;
    if (job->given)
        return "the given rows";
    double percent = 100 * with->test;
    const char *texts[] = {
        [BY_RANDOM] = text_format(memory, "a random %g%% of each user's items", percent),
        [BY_TIME] = text_format(memory, "each user's last %g%% by time", percent),
        [BY_CUTOFF] = with->cutoff ? text_format(memory, "all rows from %s on", with->cutoff)
                                   : text_format(memory, "the last %g%% of all rows", percent),
        [BY_LAST] = "each user's last interaction",
        [BY_FOLDS] = text_format(memory, "each of %d random folds in turn", (int)with->folds),
        [BY_USERS] = with->test_users
                         ? "all rows of the listed users"
                         : text_format(memory, "all rows of a random %g%% of the users", percent),
        [BY_USER_FOLDS] =
            text_format(memory, "each of %d folds of whole users in turn", (int)with->folds),
    };
    const char *ties = with->ties == TIES_ROW ? ", ties in file order" : ", ties kept together";
    return text_format(memory, "%s%s%s", texts[with->by], uses_time(with->by) ? ties : "",
                       with->repeats ? ", repeats allowed" : "");
}

static status read_rows(stage *self, split *job) {
    arena *memory = stage_arena(self);
    TRY(stage_read(self, "rows", &job->rows));
    TRY(groups_require(job->rows));
    int64_t rows = job->rows->rows;
    job->users = table_find(job->rows, "user");
    job->items = table_find(job->rows, "item");
    job->by_user = groups_by_code(memory, job->users->codes, rows, job->users->words->count);
    job->pairs = groups_first_alike(memory, &job->by_user, job->items->codes, rows,
                                    job->items->words->count);
    job->parts = NEW(memory, uint8_t, rows);
    int64_t unnamed = 0;
    for (int64_t row = 0; row < rows; row++) {
        job->parts[row] = job->pairs[row] == NO_CODE ? PART_NONE : PART_TRAIN;
        unnamed += job->parts[row] == PART_NONE;
    }
    report_rows("dropped", unnamed, "without a user or an item");
    return unnamed == rows ? refuse("there are no interactions to split") : OK;
}

static status order_by_time(split *job) {
    const column *times = table_find(job->rows, "time");
    if (!times)
        return refuse("`by: %s` needs a time column; name it where the rows are read, or use "
                      "`by: random`",
                      methods[job->with.by]);
    int64_t undated = 0;
    for (int64_t row = 0; row < job->rows->rows; row++)
        undated += job->parts[row] == PART_TRAIN && times->integers[row] == NO_INTEGER;
    report_rows("kept", undated, "without a time as training rows");
    job->rule.keys = times->integers;
    job->rule.together = job->with.ties == TIES_TOGETHER;
    job->rule.amount = job->with.by == BY_LAST ? AMOUNT_ONE : AMOUNT_ROUNDED_UP;
    return OK;
}

/* The lot follows from the ids, so the order of the file does not change which pairs it picks. */
static void order_by_lot(arena *memory, split *job) {
    SCRATCH(scratch);
    const uint64_t *users = dictionary_hashes(scratch, job->users->words, job->rule.seed);
    const uint64_t *items = dictionary_hashes(scratch, job->items->words, job->rule.seed);
    bool whole_users = moves_users(job->with.by);
    int64_t *keys = NEW(memory, int64_t, job->rows->rows);
    for (int64_t row = 0; row < job->rows->rows; row++) {
        if (job->parts[row] == PART_NONE)
            continue;
        uint64_t lot = users[job->users->codes[row]];
        if (!whole_users)
            lot = random_hash(lot, items[job->items->codes[row]]);
        if (job->pairs[row] != row)
            lot = random_hash(lot, (uint64_t)row);
        keys[row] = (int64_t)(lot >> 1);
    }
    job->rule.keys = keys;
    job->rule.amount = whole_users ? AMOUNT_ROUNDED_UP : AMOUNT_UNBIASED;
    job->rule.leaders = job->with.repeats ? NULL : job->pairs;
    if (whole_users)
        job->rule.leaders = groups_first_alike(memory, &job->by_user, job->users->codes,
                                               job->rows->rows, job->users->words->count);
}

static status choose_rule(stage *self, split *job) {
    arena *memory = stage_arena(self);
    int64_t rows = job->rows->rows;
    if (job->with.by < 0)
        job->with.by = table_find(job->rows, "time") ? BY_TIME : BY_RANDOM;
    job->rule = (holdout){.rows = rows, .pools = job->by_user, .seed = stage_seed(self)};
    if (job->with.by == BY_CUTOFF || moves_users(job->with.by)) {
        int32_t *everyone = NEW(memory, int32_t, rows);
        for (int64_t row = 0; row < rows; row++)
            everyone[row] = job->parts[row] == PART_NONE ? NO_CODE : 0;
        if (stage_has_input(self, "among"))
            TRY(cold_narrow(self, job->users, rows, everyone));
        job->rule.pools = groups_by_code(memory, everyone, rows, 1);
        arena_free(everyone);
    }
    if (uses_time(job->with.by))
        return order_by_time(job);
    order_by_lot(memory, job);
    return OK;
}

/* Moves the rows of `part` whose pair is among the training rows to `instead`. They cannot join
 * the training rows, which would then hold the future. */
static void set_repeats_aside(split *job, uint8_t part, uint8_t instead, const char *name) {
    if (job->with.repeats || !uses_time(job->with.by))
        return;
    SCRATCH(scratch);
    bool *trained = NEW(scratch, bool, job->rows->rows);
    for (int64_t row = 0; row < job->rows->rows; row++)
        if (job->parts[row] == PART_TRAIN)
            trained[job->pairs[row]] = true;
    int64_t count = 0;
    for (int64_t row = 0; row < job->rows->rows; row++) {
        if (job->parts[row] == part && trained[job->pairs[row]]) {
            job->parts[row] = instead;
            count++;
        }
    }
    report_rows("dropped", count, "from %s that repeat an earlier pair; `repeats: true` keeps them",
                name);
}

static void report_bound_repeats(const split *job) {
    if (job->rule.leaders != job->pairs)
        return;
    int64_t count = 0;
    for (int64_t row = 0; row < job->rows->rows; row++)
        count += job->parts[row] != PART_NONE && job->pairs[row] != row;
    report_rows("kept", count, "in the same part as an earlier row of their user and item");
}

static bool is_final(const stage *self, const split *job) {
    return job->with.final && stage_round(self)->role == ROUND_FINAL;
}

static status emit_part(stage *self, const split *job, const char *output, uint8_t wanted,
                        int64_t *count) {
    *count = 0;
    for (int64_t row = 0; row < job->rows->rows; row++)
        *count += (job->parts[row] & wanted) != 0;
    bool needed = stage_has_output(self, output) && !(wanted == PART_TEST && is_final(self, job));
    if (*count == 0 && needed)
        return refuse(
            "holding out %s leaves no %s rows; %s", describe(stage_arena(self), job), output,
            job->rule.together
                ? "it needs new pairs at later times; see `ties`, `repeats` or `by: random`"
                : "there are too few distinct pairs to split");
    return emit_marked(self, output, job->rows, job->parts, wanted);
}

static status emit_test(stage *self, const split *job, int64_t *count) {
    if (!job->given || is_final(self, job))
        return emit_part(self, job, "test", PART_TEST, count);
    *count = job->given->rows;
    return stage_emit(self, "test", job->given);
}

/* With the test rows chosen, carves the validation rows from the rest and sends every part. */
static status finish_round(stage *self, split *job) {
    set_repeats_aside(job, PART_TEST, PART_NONE, "test");
    if (job->with.validation > 0) {
        holdout_share(&job->rule, job->with.validation, PART_VALIDATION, job->parts);
        set_repeats_aside(job, PART_VALIDATION, PART_REPEAT, "validation");
    }
    int64_t train;
    int64_t validation;
    int64_t test;
    int64_t full;
    TRY(emit_part(self, job, "train", PART_TRAIN, &train));
    TRY(emit_part(self, job, "validation", PART_VALIDATION, &validation));
    TRY(emit_test(self, job, &test));
    TRY(emit_part(self, job, "full", PART_TRAIN | PART_VALIDATION | PART_REPEAT, &full));
    if (is_final(self, job))
        return OK;
    const char *middle =
        validation ? text_format(stage_arena(self), ", %s validation", text_count(validation).text)
                   : "";
    report_note("held out %s: %s training%s and %s test rows", describe(stage_arena(self), job),
                text_count(train).text, middle, text_count(test).text);
    return OK;
}

static status run_folds(stage *self, split *job) {
    arena *memory = stage_lasting_arena(self);
    const int16_t *fold_of = holdout_folds(memory, &job->rule, (int)job->with.folds, job->parts);
    for (int fold = 0; fold < job->with.folds; fold++) {
        for (int64_t row = 0; row < job->rows->rows; row++)
            if (job->parts[row] != PART_NONE)
                job->parts[row] = fold_of[row] == fold ? PART_TEST : PART_TRAIN;
        TRY(stage_begin_round(self, round_named(text_format(memory, "%d", fold + 1))));
        TRY(finish_round(self, job));
    }
    return OK;
}

static status hold_out_from_date(split *job) {
    int64_t cutoff;
    TRY(parse_cutoff(job->with.cutoff, &cutoff));
    int64_t before = 0;
    int64_t after = 0;
    for (int64_t row = 0; row < job->rows->rows; row++) {
        if (job->parts[row] == PART_TRAIN && job->rule.keys[row] >= cutoff)
            job->parts[row] = PART_TEST;
        before += job->parts[row] == PART_TRAIN;
        after += job->parts[row] == PART_TEST;
    }
    if (before == 0 || after == 0)
        return refuse("every row is %s the cutoff %s", before ? "before" : "at or after",
                      job->with.cutoff);
    return OK;
}

static status hold_out_given(split *job) {
    SCRATCH(scratch);
    if (job->given->rows == 0)
        return refuse("input 'held_out' has no rows");
    if (job->with.repeats)
        return OK;
    const column *users = table_find(job->given, "user");
    const column *items = table_find(job->given, "item");
    int64_t count = job->given->rows;
    sparse tested = sparse_from_cells(
        scratch, job->users->words->count, job->items->words->count,
        codes_copy_to(scratch, users->codes, count, users->words, job->users->words),
        codes_copy_to(scratch, items->codes, count, items->words, job->items->words), count);
    int64_t shared = 0;
    for (int64_t row = 0; row < job->rows->rows; row++) {
        if (job->parts[row] == PART_TRAIN &&
            sparse_find(&tested, job->users->codes[row], job->items->codes[row]) >= 0) {
            job->parts[row] = PART_NONE;
            shared++;
        }
    }
    report_rows("dropped", shared, "from training whose pair is in `held_out`");
    return OK;
}

static status run_once(stage *self, split *job) {
    if (job->with.final)
        TRY(stage_begin_round(self, round_named("test")));
    if (job->given)
        TRY(hold_out_given(job));
    else if (job->with.cutoff)
        TRY(hold_out_from_date(job));
    else if (job->with.test_users)
        TRY(cold_hold_out(job->with.test_users,
                          job->with.encoding && *job->with.encoding ? job->with.encoding : NULL,
                          job->users, job->rows->rows, job->parts));
    else
        holdout_share(&job->rule, job->with.test, PART_TEST, job->parts);
    return finish_round(self, job);
}

static status run_final(stage *self, split *job) {
    for (int64_t row = 0; row < job->rows->rows; row++)
        job->parts[row] = job->pairs[row] == NO_CODE ? PART_NONE : PART_TRAIN;
    round_label label = round_named("final");
    label.role = ROUND_FINAL;
    TRY(stage_begin_round(self, label));
    return finish_round(self, job);
}

static status run(stage *self) {
    split job = {.with = *(const settings *)stage_settings(self)};
    if (stage_has_input(self, "held_out"))
        TRY(stage_read(self, "held_out", &job.given));
    TRY(read_rows(self, &job));
    TRY(choose_rule(self, &job));
    report_fact("split", "%s", describe(stage_arena(self), &job));
    report_bound_repeats(&job);
    TRY(makes_folds(job.with.by) && !job.given ? run_folds(self, &job) : run_once(self, &job));
    return job.with.final ? run_final(self, &job) : OK;
}

const filter clean_split = {
    .name = "clean.split",
    .summary = "Divide interactions into training, validation and test rows",
    .details =
        "`random`, `time`, `last` and `folds` split each user's rows, and always leave the user "
        "some to train on. `cutoff` cuts the whole log at one time, so that no training row is "
        "later than a test row. `users` holds out whole users. `folds` emits a round for each "
        "fold, and so does `user_folds`, whose folds are of whole users. `final` adds a round "
        "without test rows, so that one train stage gives both the "
        "model that is judged and the one that write.model saves. Unless `repeats` is set, no pair "
        "of user and item is in both training and test: a "
        "random split moves a pair's rows together, and a split by time drops the held-out rows "
        "that repeat an earlier pair. The test rows do not depend on `validation`.",
    .inputs = PORTS({"rows", "interactions", "the log"},
                    {"held_out", "interactions",
                     "test rows that are given, in place of any that `by` would choose",
                     .optional = true},
                    {"among", "users",
                     "with `by: users`, whom to draw from, such as the rows of another catalogue",
                     .optional = true}),
    .outputs = PORTS({"train", "interactions", "the rows to learn from"},
                     {"test", "interactions", "the rows to judge on"},
                     {"validation", "interactions", "the rows to choose settings on"},
                     {"full", "interactions", "train and validation together, for a refit"}),
    .options = options,
    .check = check,
    .run = run,
};
