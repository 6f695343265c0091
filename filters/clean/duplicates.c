/* clean.duplicates: merge the rows that share a key. */

#include "filters/clean/emit.h"
#include "filters/math/codes.h"
#include "filters/math/groups.h"
#include "filters/models/unrecorded.h"
#include "pipes/sharing.h"

#include <math.h>

typedef struct {
    text_list by;
    text_map merge;
    text_list together;
} settings;

typedef enum { RULE_FIRST, RULE_LAST, RULE_SUM, RULE_MEAN, RULE_MIN, RULE_MAX, RULE_MODE } rule;
static const char *const rule_names[] = {"first", "last", "sum",  "mean",
                                         "min",   "max",  "mode", NULL};

static const option options[] = {
    OPTION_LIST(settings, by, .help = "the columns that make the key; by default user and item"),
    OPTION_MAP(settings, merge,
               .help = "`column: rule`, where a rule is first, last, sum, mean, min, max or mode; "
                       "by default `count` is summed and other columns take the last value"),
    OPTION_LIST(settings, together,
                .help = "columns that make one value, such as latitude and longitude; they take "
                        "their most frequent complete combination"),
    {0},
};

/* A group's merged values are written over its first row. */
typedef struct {
    table *rows;
    groups alike;
    const int64_t *times; /* [rows] as they were read, or NULL */
} merger;

static const char *const *key_names(const settings *with) {
    static const char *const usual[] = {"user", "item", NULL};
    return with->by.count > 0 ? with->by.values : usual;
}

static bool is_together(const settings *with, const char *name) {
    return text_position(with->together.values, name) >= 0;
}

static status check(const outline *self) {
    const settings *with = self->settings;
    for (int at = 0; at < with->merge.count; at++) {
        if (text_position(rule_names, with->merge.values[at]) < 0)
            return refuse_unknown("merge rule", with->merge.values[at], rule_names);
        if (is_together(with, with->merge.keys[at]))
            return refuse("'%s' is among `together`, so it takes no merge rule",
                          with->merge.keys[at]);
        if (text_position(key_names(with), with->merge.keys[at]) >= 0)
            return refuse("'%s' is part of the key, so it takes no merge rule",
                          with->merge.keys[at]);
    }
    return OK;
}

static rule rule_for(const settings *with, const char *name) {
    const char *given = text_map_get(&with->merge, name);
    if (given)
        return (rule)text_position(rule_names, given);
    return same(name, "count") ? RULE_SUM : RULE_LAST;
}

/* Whether `row`, which stands later in the table than `best`, replaces it. */
static bool replaces(const merger *self, const column *values, rule how, int32_t row,
                     int32_t best) {
    if (how == RULE_FIRST)
        return self->times && self->times[row] != NO_INTEGER &&
               (self->times[best] == NO_INTEGER || self->times[row] < self->times[best]);
    if (how == RULE_LAST)
        return !self->times || self->times[row] >= self->times[best];
    int32_t low = how == RULE_MIN ? row : best;
    int32_t high = how == RULE_MIN ? best : row;
    if (values->type == COLUMN_NUMBER)
        return values->numbers[low] < values->numbers[high];
    return values->integers[low] < values->integers[high];
}

static void copy_cell(column *values, int32_t from, int32_t to) {
    if (from == NO_CODE)
        return;
    if (values->type == COLUMN_TEXT)
        values->codes[to] = values->codes[from];
    else if (values->type == COLUMN_NUMBER)
        values->numbers[to] = values->numbers[from];
    else
        values->integers[to] = values->integers[from];
}

static void pick_best(const merger *self, column *values, rule how, const int32_t *rows,
                      int32_t count) {
    int32_t best = NO_CODE;
    for (int32_t at = 0; at < count; at++)
        if (!column_missing(values, rows[at]) &&
            (best == NO_CODE || replaces(self, values, how, rows[at], best)))
            best = rows[at];
    copy_cell(values, best, rows[0]);
}

static void add_up(double *numbers, rule how, const int32_t *rows, int32_t count) {
    double sum = 0;
    int32_t present = 0;
    for (int32_t at = 0; at < count; at++) {
        if (isnan(numbers[rows[at]]))
            continue;
        sum += numbers[rows[at]];
        present++;
    }
    if (present > 0)
        numbers[rows[0]] = how == RULE_MEAN ? sum / present : sum;
}

/* Gives each of the columns its value in the row with the most frequent value of `judged`. */
static void take_modes(const merger *self, const column *judged, column **columns, int width) {
    SCRATCH(scratch);
    const groups *alike = &self->alike;
    const int32_t *modes = groups_modes(scratch, alike, judged, self->rows->rows);
    for (int at = 0; at < width; at++)
        for (int32_t group = 0; group < alike->count; group++)
            copy_cell(columns[at], modes[group], alike->rows[alike->starts[group]]);
}

static status merge_together(const merger *self, const text_list *names) {
    SCRATCH(scratch);
    int64_t rows = self->rows->rows;
    column **columns = NEW(scratch, column *, names->count);
    for (int at = 0; at < names->count; at++)
        TRY(table_require(self->rows, names->values[at], &columns[at]));
    groups equal = groups_by_columns(scratch, (const column **)columns, names->count, rows);
    column combinations = {
        .name = "", .type = COLUMN_INTEGER, .integers = NEW(scratch, int64_t, rows)};
    for (int64_t row = 0; row < rows; row++)
        combinations.integers[row] = NO_INTEGER;
    for (int32_t group = 0; group < equal.count; group++)
        for (int32_t at = equal.starts[group]; at < equal.starts[group + 1]; at++)
            combinations.integers[equal.rows[at]] = group;
    report_rows("passed over", rows - equal.starts[equal.count], "without %s",
                text_join(scratch, names->values, " or "));
    take_modes(self, &combinations, columns, names->count);
    return OK;
}

static status merge_column(const merger *self, column *values, rule how) {
    const groups *alike = &self->alike;
    if (how == RULE_MODE) {
        take_modes(self, values, &values, 1);
        return OK;
    }
    bool adds = how == RULE_SUM || how == RULE_MEAN;
    if (adds && values->type == COLUMN_TIME)
        return refuse("times have no %s; merge '%s' by min or max", rule_names[how], values->name);
    if (adds || (values->type == COLUMN_TEXT && (how == RULE_MIN || how == RULE_MAX)))
        TRY(column_make_numbers(self->rows, values));
    for (int32_t group = 0; group < alike->count; group++) {
        const int32_t *rows = alike->rows + alike->starts[group];
        int32_t count = alike->starts[group + 1] - alike->starts[group];
        if (count > 1 && adds)
            add_up(values->numbers, how, rows, count);
        else if (count > 1)
            pick_best(self, values, how, rows, count);
    }
    return OK;
}

/* A server must be able to tell its events from the log, to count them once and to delete them. */
static bool keeps_events_apart(const settings *with, const table *rows) {
    return recorded_marks(rows) && text_position(key_names(with), "user") >= 0 &&
           text_position(key_names(with), "item") >= 0 &&
           !text_map_get(&with->merge, RECORDED_COLUMN);
}

static status prepare(arena *memory, const settings *with, merger *job) {
    const column **keys = NULL;
    int width = 0;
    column *found;
    for (const char *const *name = key_names(with); *name; name++) {
        TRY(table_require(job->rows, *name, &found));
        PUSH(memory, keys, width) = found;
    }
    if (keeps_events_apart(with, job->rows))
        PUSH(memory, keys, width) = recorded_marks(job->rows);
    for (int at = 0; at < with->merge.count; at++)
        TRY(table_require(job->rows, with->merge.keys[at], &found));
    job->alike = groups_by_columns(memory, keys, width, job->rows->rows);
    const column *times = table_find(job->rows, "time");
    if (times && times->type == COLUMN_TIME)
        job->times = arena_copy(memory, times->integers, (size_t)job->rows->rows * sizeof(int64_t));
    return OK;
}

static status run(stage *self) {
    const settings *with = stage_settings(self);
    arena *memory = stage_arena(self);
    merger job = {0};
    TRY(stage_read(self, "rows", &job.rows));
    TRY(groups_require(job.rows));
    TRY(prepare(memory, with, &job));
    for (int at = 0; at < job.rows->width; at++) {
        column *values = job.rows->columns[at];
        if (text_position(key_names(with), values->name) < 0 && !is_together(with, values->name))
            TRY(merge_column(&job, values, rule_for(with, values->name)));
    }
    if (with->together.count > 0)
        TRY(merge_together(&job, &with->together));

    uint8_t *kept = memset(NEW(memory, uint8_t, job.rows->rows), 1, (size_t)job.rows->rows);
    for (int32_t group = 0; group < job.alike.count; group++)
        for (int32_t at = job.alike.starts[group] + 1; at < job.alike.starts[group + 1]; at++)
            kept[job.alike.rows[at]] = 0;
    int32_t keyed = job.alike.starts[job.alike.count];
    report_rows("merged", keyed - job.alike.count, "into an earlier row with the same %s",
                text_join(memory, key_names(with), " and "));
    report_rows("kept", job.rows->rows - keyed, "unmerged, without %s",
                text_join(memory, key_names(with), " or "));
    return emit_marked(self, "rows", job.rows, kept, 1);
}

const filter clean_duplicates = {
    .name = "clean.duplicates",
    .summary = "Merge the rows that share a key",
    .details = "A merged row stands where the first of its rows stood. Every rule skips missing "
               "values. `first` and `last` go by the `time` column if there is one, then by file "
               "order. `mode` is the most frequent value, or the first of several. `sum`, `mean`, "
               "`min` and `max` read text as numbers. A row that lacks part of its key is left as "
               "it is. By user and item, the events of ingest.sqlite merge only with one another.",
    .inputs = PORTS({"rows", "table", "any rows"}),
    .outputs = PORTS({"rows", "table", "one row for each key"}),
    .options = options,
    .check = check,
    .run = run,
    .sharing = SHARED_BY_ROUND(),
};
