/* The readers of what people write: pipelines, tables, dates, conditions and dialogues. */
#include "filters/conditions/matcher.h"
#include "filters/math/dates.h"
#include "tests/fuzz/fuzz.h"
#include "tools/sluice/plan/load.h"
#include "tools/sluice/sweep/sweep.h"

/* Planning starts a filter that is a program, and a made-up path must never be started. The linker
 * puts this in place of external_interview. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
status __wrap_external_interview(arena *memory, const char *path, json_t **findings) {
    (void)memory, (void)findings;
    return refuse("%s is not started", path);
}

/* A pipeline; then, each after a form feed, what --set gives. */
static void run_pipeline(arena *memory, span input) {
    fuzz_write("pipelines/fuzzed.yaml", fuzz_cut(&input, "\f"));
    text_list sets = {0};
    while (input.length > 0)
        PUSH(memory, sets.values, sets.count) = text_from(memory, fuzz_cut(&input, "\f"));
    draft written;
    plan *planned;
    if (draft_load(memory, "pipelines/fuzzed.yaml", sets, &written) != OK ||
        plan_from_draft(memory, &written, NULL, &planned) != OK)
        return;
    PROMISE(pipeline_print(plan_to_json(memory, planned), stdout) == OK);
    if (written.sweep)
        sweep_prepare(memory, &written, 0, &(sweep){0});
}

const fuzz_target pipeline_target = {run_pipeline, mutate_text};

/* The C library takes any time and memory over a regular expression, even to compile it. */
static bool holds_pattern(span text) {
    return memmem(text.start, text.length, "matches", strlen("matches"));
}

/* A line of options as JSON, and then the file. Whatever the file holds, the fault is not ours. */
static void read_with(arena *memory, const char *name, span input) {
    span line = fuzz_cut(&input, "\n");
    json_t *options = json_keep(memory, json_loadb(line.start, line.length, 0, NULL));
    if (!json_is_object(options) || holds_pattern(line))
        return;
    json_object_set_new(options, "path", json_string("input"));
    fuzz_write("input", input);
    PROMISE(fuzz_stage(name, options, NULL, (checkpoint_places){0}) != FAILED);
}

static void run_table(arena *memory, span input) {
    read_with(memory, "ingest.table", input);
}

const fuzz_target table_target = {run_table, mutate_text};

static void run_dialogue(arena *memory, span input) {
    read_with(memory, "ingest.dialogues", input);
    read_with(memory, "ingest.requests", input);
    read_with(memory, "ingest.items", input);
}

const fuzz_target dialogue_target = {run_dialogue, mutate_text};

/* A date has the meaning that some order gives it. */
static void run_date(arena *memory, span input) {
    (void)memory;
    int64_t time;
    bool has_meaning = date_parse(input, ORDER_AUTO, &time);
    bool agreed = false;
    for (date_order order = ORDER_DMY; order <= ORDER_YMD; order++) {
        int64_t ordered;
        agreed |= date_parse(input, order, &ordered) && has_meaning && ordered == time;
    }
    date_needs_order(input);
    PROMISE(agreed || !has_meaning);
}

const fuzz_target date_target = {run_date, mutate_text};

/* A condition; then, after a line end, a cell. It is tried on a column of each type. */
static void run_condition(arena *memory, span input) {
    matcher tester = {.memory = memory};
    if (condition_parse_plain(memory, text_from(memory, fuzz_cut(&input, "\n")), &tester.rule) !=
        OK)
        return;
    for (column_type type = COLUMN_TEXT; type <= COLUMN_TIME; type++) {
        table *rows = table_new(memory);
        table_resize(rows, 2);
        column *cells = table_add(rows, tester.rule.column, type, NULL);
        if (cells->words)
            dictionary_add(cells->words, input);
        column_set_missing(cells, 1);
        int64_t closed = 0;
        matcher_close(&tester, rows, true, (uint8_t[]){1, 1}, &closed);
    }
}

const fuzz_target condition_target = {run_condition, mutate_text};
