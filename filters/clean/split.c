/* clean.split: divide interactions into training, validation and test rows. */

#include "filters/clean/emit.h"
#include "filters/clean/partition.h"
#include "pipes/sharing.h"

typedef split_settings settings;

static const option options[] = {
    OPTION_CHOICE(settings, by, NULL, .choices = split_kind_names,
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
    return with->cutoff ? partition_parse_cutoff(with->cutoff, &time) : OK;
}

/* What was done, in words. It is also how two runs are known to have split alike. */
static const char *describe(arena *memory, const partition *job) {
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

static void report_bound_repeats(const partition *job) {
    if (job->rule.leaders != job->pairs)
        return;
    int64_t count = 0;
    for (int64_t row = 0; row < job->rows->rows; row++)
        count += job->parts[row] != PART_NONE && job->pairs[row] != row;
    report_rows("kept", count, "in the same part as an earlier row of their user and item");
}

static bool is_final(const stage *self, const partition *job) {
    return job->with.final && stage_round(self)->role == ROUND_FINAL;
}

static status emit_part(stage *self, const partition *job, const char *output, uint8_t wanted,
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

static status emit_test(stage *self, const partition *job, int64_t *count) {
    if (!job->given || is_final(self, job))
        return emit_part(self, job, "test", PART_TEST, count);
    *count = job->given->rows;
    return stage_emit(self, "test", job->given);
}

/* With the test rows chosen, sends every part. */
static status finish_round(stage *self, partition *job) {
    partition_finish(job);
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

static status run_folds(stage *self, partition *job) {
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

static status run_once(stage *self, partition *job) {
    if (job->with.final)
        TRY(stage_begin_round(self, round_named("test")));
    TRY(partition_hold_out_test(job));
    return finish_round(self, job);
}

static status run_final(stage *self, partition *job) {
    for (int64_t row = 0; row < job->rows->rows; row++)
        job->parts[row] = job->pairs[row] == NO_CODE ? PART_NONE : PART_TRAIN;
    round_label label = round_named("final");
    label.role = ROUND_FINAL;
    TRY(stage_begin_round(self, label));
    return finish_round(self, job);
}

static status run(stage *self) {
    partition job = {.with = *(const settings *)stage_settings(self)};
    TRY(partition_begin(self, &job));
    report_fact("split", "%s", describe(stage_arena(self), &job));
    report_bound_repeats(&job);
    TRY(makes_folds(job.with.by) && !job.given ? run_folds(self, &job) : run_once(self, &job));
    return job.with.final ? run_final(self, &job) : OK;
}

static bool makes_rounds(const void *given) {
    const settings *with = given;
    return with->final || makes_folds(with->by);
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
    .sharing = SHARED_BY_ROUND(.makes_rounds = makes_rounds),
};
