/* clean.keep and clean.drop: keep or drop rows by condition. */

#include "filters/conditions/matcher.h"
#include "pipes/sharing.h"

enum { MATCH_ALL, MATCH_ANY };

typedef struct {
    text_list where;
    int match;
    text_list optional;
} settings;

#define OPTIONS(usual_match)                                                                       \
    {                                                                                              \
        OPTION_LIST(settings, where, .required = true,                                             \
                    .help = "conditions, such as `rating >= 4`"),                                  \
            OPTION_CHOICE(settings, match, usual_match, .choices = NAMES("all", "any"),            \
                          .help = "how many of the conditions a row must meet"),                   \
            OPTION_LIST(settings, optional,                                                        \
                        .help = "columns that the rows may lack; the conditions on them are then " \
                                "left out"),                                                       \
            {0},                                                                                   \
    }

static const option keep_options[] = OPTIONS("all");
static const option drop_options[] = OPTIONS("any");

extern const filter clean_keep;

static status parse_all(arena *memory, const settings *with, matcher **tests) {
    if (with->where.count == 0)
        return refuse("`where` needs a condition, such as `rating >= 4`");
    *tests = NEW(memory, matcher, with->where.count);
    for (int at = 0; at < with->where.count; at++) {
        (*tests)[at].memory = memory;
        TRY(condition_parse(memory, with->where.values[at], &(*tests)[at].rule));
    }
    return OK;
}

static status check(const outline *self) {
    SCRATCH(scratch);
    matcher *tests;
    return parse_all(scratch, self->settings, &tests);
}

/* A row is open until one condition settles it: one that holds if any will do, or one that fails
 * if all must hold. */
static bool keeps_open_rows(const stage *self) {
    const settings *with = stage_settings(self);
    return (stage_filter(self) == &clean_keep) == (with->match == MATCH_ALL);
}

static void report_dropped(stage *self, const int64_t *closed, int64_t rows) {
    const settings *with = stage_settings(self);
    bool any = with->match == MATCH_ANY;
    int64_t open = rows;
    for (int at = 0; at < with->where.count; at++) {
        open -= closed[at];
        if (keeps_open_rows(self))
            report_rows("dropped", closed[at], "%s `%s`", any ? "where" : "failing",
                        with->where.values[at]);
    }
    if (!keeps_open_rows(self))
        report_rows("dropped", open, "%s `%s`", any ? "failing" : "where",
                    text_join(stage_arena(self), with->where.values, "` and `"));
    if (rows > 0 && open == (keeps_open_rows(self) ? 0 : rows))
        report_note("no row is left");
}

static bool is_left_out(const settings *with, const condition *rule, const table *batch,
                        bool tell) {
    if (text_position(with->optional.values, rule->column) < 0 || table_find(batch, rule->column))
        return false;
    if (tell)
        report_note("left out `%s`, for the rows have no such column", rule->text);
    return true;
}

static status run(stage *self) {
    const settings *with = stage_settings(self);
    matcher *tests;
    TRY(parse_all(stage_arena(self), with, &tests));
    int64_t *closed = NEW(stage_arena(self), int64_t, with->where.count);
    int64_t rows = 0;
    for (bool first = true;; first = false) {
        table *batch;
        TRY(stage_next(self, "rows", &batch));
        if (!batch)
            break;
        SCRATCH(scratch);
        uint8_t *open = memset(NEW(scratch, uint8_t, batch->rows), 1, (size_t)batch->rows);
        int applied = 0;
        for (int at = 0; at < with->where.count; at++) {
            if (is_left_out(with, &tests[at].rule, batch, first))
                continue;
            TRY(matcher_close(&tests[at], batch, with->match == MATCH_ANY, open, &closed[at]));
            applied++;
        }
        /* With no condition at all, every row passes. */
        TRY(stage_emit(self, "rows",
                       applied ? table_where(scratch, batch, open, keeps_open_rows(self)) : batch));
        rows += applied ? batch->rows : 0;
    }
    TRY(stage_add_up(self, closed, with->where.count));
    TRY(stage_add_up(self, &rows, 1));
    report_dropped(self, closed, rows);
    return OK;
}

const filter clean_keep = {
    .name = "clean.keep",
    .summary = "Keep the rows that meet conditions",
    .details =
        "A condition is a column, an operator and a value: `rating >= 4`, `time < 2011-12-01`, "
        "`Country in France, Spain`, `Customer ID is not missing`. The operators are `=`, `!=`, "
        "`<`, `<=`, `>`, `>=`, `is missing`, and `in`, `starts_with`, `ends_with`, `contains` and "
        "`matches` (a POSIX extended regular expression), which may follow `not`. A missing value "
        "meets only `is missing`. A date without a time is its midnight in UTC. `=` and `in` take "
        "4 and 4.0 as equal, except in ids or with a quoted value. Quote a column whose name holds "
        "an operator. Conditions are tried in order, each on the rows still undecided.",
    .inputs = PORTS({"rows", "table", "any rows"}),
    .outputs = PORTS({"rows", "table", "the rows that meet the conditions"}),
    .options = keep_options,
    .check = check,
    .run = run,
    .sharing = SHARED_BY_BATCH(),
};

const filter clean_drop = {
    .name = "clean.drop",
    .summary = "Drop the rows that meet a condition",
    .details = "Conditions are written as for clean.keep. By default one is enough to drop a row.",
    .inputs = PORTS({"rows", "table", "any rows"}),
    .outputs = PORTS({"rows", "table", "the other rows"}),
    .options = drop_options,
    .check = check,
    .run = run,
    .sharing = SHARED_BY_BATCH(),
};
