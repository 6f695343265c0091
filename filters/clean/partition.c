#include "filters/clean/partition.h"

#include "filters/clean/cold.h"
#include "filters/math/codes.h"
#include "filters/math/dates.h"
#include "filters/math/random.h"
#include "filters/math/sparse.h"

const char *const split_kind_names[] = {"random", "time",  "cutoff",     "last",
                                        "folds",  "users", "user_folds", NULL};

status partition_parse_cutoff(const char *text, int64_t *time) {
    if (!date_parse(span_of(text), ORDER_AUTO, time))
        return refuse("cutoff '%s' is not a date with one meaning; write it as 2024-01-31", text);
    return OK;
}

static status read_rows(stage *self, partition *job) {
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

static status order_by_time(partition *job) {
    const column *times = table_find(job->rows, "time");
    if (!times)
        return refuse("`by: %s` needs a time column; name it where the rows are read, or use "
                      "`by: random`",
                      split_kind_names[job->with.by]);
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
static void order_by_lot(arena *memory, partition *job) {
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

static status choose_rule(stage *self, partition *job) {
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
static void set_repeats_aside(partition *job, uint8_t part, uint8_t instead, const char *name) {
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

static status hold_out_from_date(partition *job) {
    int64_t cutoff;
    TRY(partition_parse_cutoff(job->with.cutoff, &cutoff));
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

static status hold_out_given(partition *job) {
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

status partition_begin(stage *self, partition *job) {
    if (stage_has_input(self, "held_out"))
        TRY(stage_read(self, "held_out", &job->given));
    TRY(read_rows(self, job));
    return choose_rule(self, job);
}

status partition_hold_out_test(partition *job) {
    const split_settings *with = &job->with;
    if (job->given)
        return hold_out_given(job);
    if (with->cutoff)
        return hold_out_from_date(job);
    if (with->test_users)
        return cold_hold_out(with->test_users, with->encoding, job->users, job->rows->rows,
                             job->parts);
    holdout_share(&job->rule, with->test, PART_TEST, job->parts);
    return OK;
}

void partition_finish(partition *job) {
    set_repeats_aside(job, PART_TEST, PART_NONE, "test");
    if (job->with.validation > 0) {
        holdout_share(&job->rule, job->with.validation, PART_VALIDATION, job->parts);
        set_repeats_aside(job, PART_VALIDATION, PART_REPEAT, "validation");
    }
}
