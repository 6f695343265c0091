/* sluice compare: says what differed between runs, and whether it helped. */

#include "tools/sluice/command.h"
#include "pipes/events.h"
#include "pipes/files.h"
#include "tools/sluice/compare/compare.h"
#include "tools/sluice/judge.h"
#include "tools/sluice/programs.h"
#include "tools/sluice/report/report.h"
#include "tools/sluice/version.h"

#include <sys/param.h>
#include <unistd.h>

typedef struct {
    text_list try;
    text_list set;
    text_list metric;
    const char *stage;
    int64_t seeds;
    const char *out;
    int64_t seed;
    int64_t threads;
    bool no_cache;
    int64_t replicas;
    place_flags place;
} settings;

static const option options[] = {
    OPTION_LIST(settings, try,
                .help = "add a variant of the first RUN: changes as for --set, with spaces "
                        "between them; may be repeated"),
    OPTION_SET(settings),
    OPTION_LIST(settings, metric,
                .help =
                    "a metric to compare; may be repeated; by default, all that the runs share"),
    OPTION_TEXT(settings, stage, NULL,
                .help = "the stage whose metrics count; by default `quality`, or the only one"),
    OPTION_INT(settings, seeds, UNSET, .min = 2, .max = 1000,
               .help = "also run each under this many seeds, and show the spread"),
    OPTION_OUTPUT(settings, out, NULL,
                  .help = "the folder for the results; by default, a fresh one under runs/"),
    OPTIONS_RUN(settings),
    OPTION_REPLICAS(settings),
    OPTIONS_PLACE(settings),
    OPTION_SBATCH(settings),
    {0},
};

static status check_out(arena *memory, const char *out) {
    if (out && access(text_format(memory, "%s/run.json", out), F_OK) == 0)
        return refuse("--out %s holds a run, whose report would be lost; choose another", out);
    if (out && access(out, F_OK) == 0 && access(text_format(memory, "%s/.", out), W_OK) != 0)
        return refuse("cannot write in %s: %m", out);
    return OK;
}

static status enter_all(comparison *self, const settings *with, text_list operands) {
    bool any_pipeline = false;
    for (int i = 0; i < operands.count; i++) {
        int position = self->count;
        TRY(entrants_add(self, operands.values[i], with->set, with->seed,
                         i == 0 ? with->try : (text_list){0}));
        any_pipeline |= !self->entrants[position].given;
    }
    if (with->set.count && !any_pipeline)
        return refuse("--set changes pipeline files; use --try for a variant of a finished run");
    return with->seeds > 0 ? seeds_prepare(self) : OK;
}

/* The placement may name a stage of any of the pipelines. */
static status find_room(comparison *self, placement *where, const settings *with) {
    plan *planned = NULL;
    text_list written = {0};
    for (const entrant *each = self->entrants; each < self->entrants + self->count; each++) {
        if (!each->whole)
            continue;
        for (int i = 0; i < each->whole->stage_count; i++)
            PUSH(self->memory, written.values, written.count) = each->whole->stages[i].outline.name;
        for (int i = 0; i < each->whole->omitted.count; i++)
            PUSH(self->memory, written.values, written.count) = each->whole->omitted.values[i];
        TRY(plan_from_json(self->memory, each->pipeline, (text_list){0}, &planned));
        TRY_AT(place_expect(where, planned, with->threads), "%s", each->name);
    }
    if (!planned)
        return refuse("these runs are finished, so there is nothing to place");
    planned->omitted = written;
    self->placement = where;
    return with->place.sbatch ? place_print_script(where, planned, with->threads)
                              : place_acquire(where, planned, with->threads);
}

static status choose_metrics(const comparison *self, text_list wanted, text_list *chosen) {
    json_t *shared = json_keep(self->memory, json_object());
    for (int i = 0; i < wanted.count; i++) {
        for (const entrant *each = self->entrants; each < self->entrants + self->count; each++)
            TRY_AT(metric_require(entrant_metrics(each), wanted.values[i]), "%s", each->name);
        json_object_set(shared, wanted.values[i], json_true());
    }
    if (!wanted.count)
        json_object_update(shared, entrant_metrics(self->entrants));
    const char *name;
    json_t *value;
    json_object_foreach(shared, name, value) {
        int having = 0;
        for (int i = 0; i < self->count; i++)
            having += json_is_number(json_object_get(entrant_metrics(&self->entrants[i]), name));
        if (having == self->count)
            PUSH(self->memory, chosen->values, chosen->count) = name;
    }
    return chosen->count ? OK : refuse("the runs have no metric in common; judge them at one k");
}

static json_t *entrant_to_json(const entrant *self, const entrant *first, text_list metrics) {
    json_t *cells = json_object();
    for (int at = 0; at < metrics.count; at++) {
        const char *name = metrics.values[at];
        double value = entrant_value(self, name);
        json_t *difference = self == first ? NULL : json_real(value - entrant_value(first, name));
        json_object_set_new(cells, name,
                            json_pack("{sfso*}", "value", value, "difference", difference));
    }
    return json_pack("{so so? s{} so}", "name", json_of_text(self->name), "folder",
                     self->given ? json_of_text(self->folder) : NULL, "settings", "metrics", cells);
}

static void start_result(comparison *self, text_list metrics) {
    json_t *names = json_array();
    for (int at = 0; at < metrics.count; at++)
        json_array_append_new(names, json_string(metrics.values[at]));
    json_t *runs = json_array();
    for (int i = 0; i < self->count; i++)
        json_array_append_new(runs, entrant_to_json(&self->entrants[i], self->entrants, metrics));
    self->result =
        json_keep(self->memory, json_pack("{ss ss s[] s[] so so}", "version", SLUICE_VERSION,
                                          "stage", self->entrants[0].judge, "seeds", "differences",
                                          "metrics", names, "runs", runs));
}

static status publish(arena *memory, json_t *result, const char *folder) {
    pending_file *record;
    pending_file *page;
    if (!folder)
        TRY(run_make_folder(memory, "comparison", &folder));
    TRY(pending_open(memory, text_format(memory, "%s/comparison.json", folder), &record));
    TRY(pending_open(memory, text_format(memory, "%s/report.html", folder), &page));
    run_print_json(result, record->file);
    report_of_comparison(result, page->file);
    TRY(pending_close(record));
    TRY(pending_commit(page));
    TRY(pending_commit(record));
    fprintf(stderr, "\nresults are in %s\n", folder);
    return OK;
}

static status run(arena *memory, const void *given, text_list operands) {
    const settings *with = given;
    comparison self = {.memory = memory, .stage = with->stage, .threads = with->threads};
    TRY(check_out(memory, with->out));
    programs_ignore_cache(with->no_cache);
    placement *where;
    TRY(place_open(memory, with->place, &where));
    TRY(enter_all(&self, with, operands));
    int replicas = (int)MIN(MAX(1, with->replicas), self.count * MAX(1, with->seeds));
    place_side_by_side(where, replicas);
    if (where)
        TRY(find_room(&self, where, with));
    if (with->place.sbatch)
        return OK;
    TRY(series_start(memory, with->no_cache, where, replicas, &self.runs));
    TRY(entrants_run(&self, self.entrants, self.count, true));

    text_list metrics = {0};
    TRY(choose_metrics(&self, with->metric, &metrics));
    start_result(&self, metrics);
    differences_add(&self);
    terms_add_notes(&self);
    TRY(inference_add(&self, metrics));
    if (with->seeds > 0)
        TRY(seeds_add(&self, metrics, (int)with->seeds));
    comparison_print(self.result, stdout);
    return publish(memory, self.result, with->out);
}

const command command_compare = {
    .name = "compare",
    .operands = "RUN...",
    .summary = "Say what differed between runs, and whether it helped",
    .details = "A RUN is a run's folder, or a pipeline file to run first. Each is set against the "
               "first, with bootstrap intervals and a paired t-test over users, Holm-corrected. "
               "Runs whose test data, candidates or masking differ are refused. To swap one "
               "filter: sluice compare base.yaml --try fit.filter=train.ease",
    .least_operands = 1,
    .most_operands = -1,
    .options = options,
    .run = run,
};
