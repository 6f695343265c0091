/* clean.windows: rounds of training months and test months that slide along a log. */

#include "filters/clean/emit.h"
#include "filters/clean/holdout.h"
#include "filters/math/dates.h"
#include "filters/models/timeline.h"
#include "pipes/sharing.h"

#include <sys/param.h>

enum { USERS_ALL, USERS_KNOWN };

typedef struct {
    int64_t train;
    int64_t test;
    int64_t step;
    int64_t scored;
    const char *scored_from;
    int64_t warm_up;
    int64_t shortest;
    const char *through;
    int test_users;
    bool final;
    bool validation;
} settings;

enum { MOST_MONTHS = 1200 };

static const option options[] = {
    OPTION_INT(settings, train, 12, .min = 1, .max = MOST_MONTHS,
               .help = "calendar months in a training window"),
    OPTION_INT(settings, test, 1, .min = 1, .max = MOST_MONTHS,
               .help = "months to test on, after each window"),
    OPTION_INT(settings, step, 1, .min = 1, .max = MOST_MONTHS,
               .help = "months from one round to the next"),
    OPTION_INT(settings, scored, 12, .min = 1, .help = "most rounds to score: the latest ones"),
    OPTION_TEXT(settings, scored_from, NULL,
                .help = "score every round from this test month on, such as 2024-02; it replaces "
                        "`scored`"),
    OPTION_INT(settings, warm_up, 0,
               .help = "most warm-up rounds to emit before the scored ones, for a stack to learn "
                       "from"),
    OPTION_INT(settings, shortest, UNSET, .min = 1,
               .help = "fewest months in the window of a warm-up round, which the log's start may "
                       "cut short; unset means `train`"),
    OPTION_TEXT(settings, through, NULL,
                .help = "the last month to read, such as 2024-06; it is taken as complete"),
    OPTION_CHOICE(settings, test_users, "all", .choices = NAMES("all", "known"),
                  .help = "whose rows to test on: everyone's, or those of the users in the window"),
    OPTION_FLAG(settings, final, false,
                .help = "end with a final round: the window up to the log's last day, and no test"),
    OPTION_FLAG(settings, validation, false,
                .help = "score the rounds before the scored ones instead, and emit no later row: "
                        "for choosing settings, as a sweep does"),
    {0},
};

/* Days: it trains on start .. cutoff), and tests on cutoff .. until). */
typedef struct {
    int64_t start;
    int64_t cutoff;
    int64_t until;
    round_role role;
} window;

typedef struct {
    arena *memory;
    const settings *with;
    timeline log;
    int32_t first_month;
    int32_t end_month; /* the one after the last that is complete */
    window *windows;   /* [count], the earliest first */
    int count;
    bool judged; /* whether a scored round has gone out */
} schedule;

/* Leaves `month` as it is if there is no text. */
static status parse_month(const char *name, const char *text, int32_t *month) {
    SCRATCH(scratch);
    int64_t time;
    if (!text)
        return OK;
    if (strcspn(text, "-") != strlen("2024") ||
        !date_parse(span_of(text_format(scratch, "%s-01", text)), ORDER_YMD, &time))
        return refuse("%s '%s' is not a month; write it as 2024-01", name, text);
    *month = calendar_month(calendar_day(time));
    return OK;
}

static status check(const outline *self) {
    const settings *with = self->settings;
    int32_t month;
    if (with->shortest > with->train)
        return refuse("`shortest` cannot be more than `train`");
    TRY(parse_month("scored_from", with->scored_from, &month));
    return parse_month("through", with->through, &month);
}

static status survey(schedule *self, const table *rows) {
    const column *times = table_find(rows, "time");
    if (rows->rows == 0)
        return refuse("no row reaches it; see what the stages before it dropped");
    if (!times)
        return refuse("windows need the date of each purchase, and the rows have no time column; "
                      "name it where they are read, as in `columns: {time: InvoiceDate}`, or with "
                      "a retail pipeline's param `time_column`");
    int32_t through = 0;
    TRY(parse_month("through", self->with->through, &through));
    int64_t end = self->with->through ? calendar_first_day(through + 1) : INT64_MAX;
    TRY(timeline_read(self->memory, times->integers, rows->rows, end, &self->log));

    int64_t last_day = timeline_last_day(&self->log);
    int32_t last_month = calendar_month(last_day);
    bool complete =
        (self->with->through && last_month == through) || timeline_ends_with_month(&self->log);
    self->first_month = calendar_month(timeline_first_day(&self->log));
    self->end_month = last_month + complete;
    if (!complete)
        report_note("the log ends on %s, so %s is incomplete and is not tested",
                    calendar_day_text(last_day).text, calendar_month_text(last_month).text);
    return OK;
}

static status refuse_short(const schedule *self) {
    const settings *with = self->with;
    int32_t needed = (int32_t)(with->train + with->test);
    return refuse("the log runs from %s to %s, and a round needs %d months, %d to train "
                  "on and %d to test on; give a log that runs to the end of %s, or lower `train`",
                  calendar_day_text(timeline_first_day(&self->log)).text,
                  calendar_day_text(timeline_last_day(&self->log)).text, needed, (int)with->train,
                  (int)with->test, calendar_month_text(self->first_month + needed - 1).text);
}

/* Lists every window that has rows on both sides of its cut-off, in step with the month `anchor`.
 * Those that are whole, and test no earlier than `scored_from`, are marked as scored. */
static void list_windows(schedule *self, int32_t anchor, int32_t scored_from) {
    const settings *with = self->with;
    int32_t shortest = (int32_t)(with->shortest > 0 ? with->shortest : with->train);
    int empty = 0;
    self->windows = NEW(self->memory, window, self->end_month - self->first_month);
    self->count = 0;
    for (int32_t month = self->first_month + shortest; month + with->test <= self->end_month;
         month++) {
        if ((month - anchor) % with->step != 0)
            continue;
        bool scored = month >= MAX(scored_from, self->first_month + with->train);
        window each = {calendar_first_day(month - (int32_t)with->train), calendar_first_day(month),
                       calendar_first_day(month + (int32_t)with->test),
                       scored ? ROUND_SCORED : ROUND_WARM_UP};
        if (timeline_rows(&self->log, each.start, each.cutoff) &&
            timeline_rows(&self->log, each.cutoff, each.until))
            self->windows[self->count++] = each;
        else
            empty++;
    }
    if (empty > 0)
        report_note("skipped %d of %d rounds, whose training or test months have no rows", empty,
                    empty + self->count);
}

static int warm_up_count(const schedule *self) {
    int count = 0;
    while (count < self->count && self->windows[count].role == ROUND_WARM_UP)
        count++;
    return count;
}

static status choose_windows(schedule *self) {
    const settings *with = self->with;
    int32_t latest = self->end_month - (int32_t)with->test;
    int32_t from = INT32_MIN;
    TRY(parse_month("scored_from", with->scored_from, &from));
    if (latest < self->first_month + with->train)
        return refuse_short(self);
    if (from > latest)
        return refuse("scored_from is %s, but the last round that the log completes is %s",
                      with->scored_from, calendar_month_text(latest).text);
    list_windows(self, with->scored_from ? from : latest, from);

    int first_scored = warm_up_count(self);
    if (first_scored == self->count)
        return refuse("no round to score has rows both in its window and in its test months");
    if (!with->scored_from) {
        bool spare_one = with->warm_up > 0 && self->count > 1;
        first_scored = (int)MAX(MAX(first_scored, spare_one), self->count - with->scored);
    }
    for (int at = 0; at < first_scored; at++)
        self->windows[at].role = ROUND_WARM_UP;
    int unused = (int)MAX(0, first_scored - with->warm_up);
    self->windows += unused;
    self->count -= unused;
    return OK;
}

/* Chooses again, as if the log ended where the first scored round's test begins. */
static status step_back(schedule *self) {
    settings *earlier = arena_copy(self->memory, self->with, sizeof *earlier);
    earlier->scored_from = NULL;
    earlier->final = false;
    self->with = earlier;
    self->end_month = calendar_month(self->windows[warm_up_count(self)].cutoff);
    if (choose_windows(self) != OK)
        return refuse("no round ends before %s, the first scored month, so none is left for "
                      "validation; score fewer rounds, or lower `train`",
                      calendar_month_text(self->end_month).text);
    return OK;
}

static window final_window(const schedule *self) {
    int64_t cutoff = MAX(timeline_last_day(&self->log) + 1, calendar_first_day(self->end_month));
    return (window){calendar_add_months(cutoff, -(int32_t)self->with->train), cutoff,
                    calendar_add_months(cutoff, (int32_t)self->with->test), ROUND_FINAL};
}

/* marks: [rows] */
static void mark_window(const timeline *log, window each, const table *rows, uint8_t *marks) {
    int64_t start = MAX(each.start, timeline_first_day(log)) * MICROSECONDS_PER_DAY;
    int64_t cutoff = each.cutoff * MICROSECONDS_PER_DAY;
    int64_t end = MIN(each.until, timeline_last_day(log) + 1) * MICROSECONDS_PER_DAY;
    const int64_t *times = table_find(rows, "time")->integers;
    for (int64_t row = 0, count = rows->rows; row < count; row++) {
        uint8_t part = times[row] < cutoff ? PART_TRAIN : PART_TEST;
        marks[row] = ((times[row] >= start) & (times[row] < end)) * part;
    }
}

/* Unmarks the test rows of users who have no training row, and gives how many. */
static int64_t drop_new_users(const table *rows, uint8_t *marks) {
    SCRATCH(scratch);
    const column *users = table_find(rows, "user");
    bool *known = NEW(scratch, bool, users->words->count);
    for (int64_t row = 0; row < rows->rows; row++)
        if (marks[row] == PART_TRAIN && users->codes[row] != NO_CODE)
            known[users->codes[row]] = true;
    int64_t dropped = 0;
    for (int64_t row = 0; row < rows->rows; row++) {
        if (marks[row] == PART_TEST &&
            (users->codes[row] == NO_CODE || !known[users->codes[row]])) {
            marks[row] = PART_NONE;
            dropped++;
        }
    }
    return dropped;
}

static status emit_window(stage *self, schedule *plan, window each, const table *rows) {
    SCRATCH(scratch);
    figure month = calendar_month_text(calendar_month(each.cutoff));
    uint8_t *marks = NEW(scratch, uint8_t, rows->rows);
    mark_window(&plan->log, each, rows, marks);
    int64_t dropped = plan->with->test_users == USERS_KNOWN ? drop_new_users(rows, marks) : 0;
    if (each.role == ROUND_SCORED &&
        dropped == timeline_rows(&plan->log, each.cutoff, each.until)) {
        report_note("skipped the round %s, in which no user of its window came back", month.text);
        return OK;
    }
    plan->judged |= each.role == ROUND_SCORED;
    round_label label = {each.role == ROUND_FINAL ? "final" : month.text,
                         each.start * MICROSECONDS_PER_DAY, each.cutoff * MICROSECONDS_PER_DAY,
                         each.until * MICROSECONDS_PER_DAY, each.role};
    TRY(stage_begin_round(self, label));
    report_rows("dropped", dropped, "from test, of users who are not in the window");
    TRY(emit_marked(self, "test", rows, marks, PART_TEST));
    return emit_marked(self, "train", rows, marks, PART_TRAIN);
}

static void report_schedule(const schedule *self) {
    const settings *with = self->with;
    int warm_up = warm_up_count(self);
    const char *held_out = text_format(
        self->memory, "%s to %s, %d month%s at a time, each after a window of %d",
        calendar_month_text(calendar_month(self->windows[warm_up].cutoff)).text,
        calendar_month_text(calendar_month(self->windows[self->count - 1].until - 1)).text,
        (int)with->test, with->test == 1 ? "" : "s", (int)with->train);
    report_fact("split", "%s, repeats allowed%s", held_out,
                with->test_users == USERS_KNOWN ? ", known users only" : "");
    report_note("held out %s: %d scored, %d warm-up and %d final rounds", held_out,
                self->count - warm_up, warm_up, with->final);
}

static status run(stage *self) {
    schedule plan = {.memory = stage_arena(self), .with = stage_settings(self)};
    table *rows;
    TRY(stage_read(self, "rows", &rows));
    TRY(survey(&plan, rows));
    TRY(choose_windows(&plan));
    if (plan.with->validation)
        TRY(step_back(&plan));
    report_schedule(&plan);
    for (int at = 0; at < plan.count; at++)
        TRY(emit_window(self, &plan, plan.windows[at], rows));
    if (!plan.judged)
        return refuse("no user of a window comes back in its test months; is the user column an "
                      "order number?");
    return plan.with->final ? emit_window(self, &plan, final_window(&plan), rows) : OK;
}

const filter clean_windows = {
    .name = "clean.windows",
    .summary = "Slide a window of training months and test months along a log",
    .details =
        "Each round is named by its first test month, as 2024-02, and its cut-off is the start of "
        "that month in UTC. A pair of user and item may be in both parts. An incomplete last month "
        "is never tested. Rounds without training or test rows are skipped, and rows without a "
        "time or with a stray date are dropped. The round `final` has its cut-off just after the "
        "log's last day. See docs/evaluation.md.",
    .inputs = PORTS({"rows", "interactions", "the log, with times"}),
    .outputs = PORTS({"train", "interactions", "the rows of each window"},
                     {"test", "interactions", "the rows of the months that follow it"}),
    .options = options,
    .check = check,
    .run = run,
    .sharing =
        NOT_SHARED("it cuts all its rounds from one log", .makes_rounds = whatever_the_settings),
};
