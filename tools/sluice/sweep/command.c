/* sluice sweep: chooses options on validation data, then judges the winner once on test data. */

#include "tools/sluice/command.h"
#include "pipes/events.h"
#include "tools/sluice/grid.h"
#include "tools/sluice/programs.h"
#include "tools/sluice/report/report.h"
#include "tools/sluice/sweep/sweep.h"

#include <sys/param.h>

typedef struct {
    text_list set;
    const char *out;
    int64_t seed;
    int64_t threads;
    bool no_cache;
    int64_t replicas;
    place_flags place;
} settings;

static const option options[] = {
    OPTION_SET(settings),
    OPTION_OUTPUT(settings, out, NULL,
                  .help = "the folder for results; by default, a fresh one under runs/"),
    OPTIONS_RUN(settings),
    OPTION_REPLICAS(settings),
    OPTIONS_PLACE(settings),
    OPTION_SBATCH(settings),
    {0},
};

/* What the files beside the final run's own are written from. */
typedef struct {
    sweep sweep;
    double started;
    const trial *best;
    json_t *results;
} outcome;

static json_t *test_score(const sweep *self, json_t *record) {
    json_t *metrics = json_object_get(json_object_get(record, "metrics"), self->stage);
    return json_object_get(metrics, self->block->metric);
}

static status write_best(void *context, json_t *record, FILE *file) {
    const outcome *self = context;
    fprintf(file, "# The winner of a sweep, chosen on validation data with --seed %lld.\n",
            (long long)json_integer_value(json_object_get(record, "seed")));
    return pipeline_print(self->best->final, file);
}

static status write_results(void *context, json_t *record, FILE *file) {
    const outcome *self = context;
    json_object_set(json_object_get(self->results, "best"), "test",
                    test_score(&self->sweep, record));
    json_object_set(self->results, "seed", json_object_get(record, "seed"));
    json_object_set_new(self->results, "seconds", json_real(clock_seconds() - self->started));
    run_print_json(self->results, file);
    return OK;
}

static status write_report(void *context, json_t *record, FILE *file) {
    report_of_sweep(((const outcome *)context)->results, record, file);
    return OK;
}

/* The sweep would overrule such a --set. */
static status check_sets(const sweep *self, text_list sets) {
    for (int i = 0; i < sets.count; i++) {
        size_t length = strcspn(sets.values[i], "=");
        for (int point = 0; point < self->point_count; point++)
            if (json_object_getn(self->trials[point].settings, sets.values[i], length))
                return refuse("--set %s: the sweep chooses '%.*s'; take it out of the sweep to "
                              "set it",
                              sets.values[i], (int)length, sets.values[i]);
    }
    return OK;
}

static status prepare(arena *memory, const settings *with, const draft *written, sweep *self) {
    TRY(sweep_prepare(memory, written, (uint64_t)with->seed, self));
    TRY(check_sets(self, with->set));
    const char *note;
    json_t *unused;
    json_object_foreach(self->notes, note, unused) {
        fprintf(stderr, "note: %s\n", note);
    }
    return OK;
}

static void print_winner(arena *memory, const outcome *self, json_t *record, FILE *file) {
    fprintf(file, "\nbest: %s\n%s: %.4f on validation data, %.4f on test data\n",
            text_printable(memory, trial_words(memory, self->best)),
            text_printable(memory, self->sweep.block->metric), self->best->score,
            json_number_value(test_score(&self->sweep, record)));
    fflush(file);
    fprintf(stderr, "\nfinished in %s; best.yaml and the results are in %s\n",
            text_seconds(clock_seconds() - self->started).text,
            json_string_value(json_object_get(record, "folder")));
}

/* A trial has other stages than the winner's run. One that cannot be planned fails in its turn. */
static status expect_trials(const sweep *all, placement *where, int64_t threads) {
    for (int i = 0; where && i < all->point_count; i++) {
        SCRATCH(scratch);
        plan *planned;
        if (plan_from_json(scratch, all->trials[i].pipeline, (text_list){0}, &planned) == OK)
            TRY_AT(place_expect(where, planned, threads), "%s",
                   trial_words(scratch, &all->trials[i]));
    }
    return OK;
}

static status run(arena *memory, const void *given, text_list operands) {
    const settings *with = given;
    outcome self = {.started = clock_seconds()};
    draft written;
    placement *where;
    programs_ignore_cache(with->no_cache);
    TRY(place_open(memory, with->place, &where));
    TRY(draft_load(memory, operands.values[0], with->set, &written));
    TRY(prepare(memory, with, &written, &self.sweep));
    const extra_file extras[] = {{"best.yaml", write_best, &self},
                                 {"sweep.json", write_results, &self},
                                 {"report.html", write_report, &self},
                                 {0}};
    run_settings how = {.seed = with->seed,
                        .threads = with->threads,
                        .out = with->out,
                        .placement = where,
                        .show = SHOW_NOTES,
                        .extras = extras};
    plan *likely;
    bool stdout_taken;
    TRY(plan_from_json(memory, self.sweep.trials[0].final, (text_list){0}, &likely));
    likely->files = written.files;
    TRY(run_check_outputs(likely, &how, &stdout_taken));
    int replicas = (int)MIN(with->replicas > 0 ? with->replicas : self.sweep.block->replicas,
                            self.sweep.point_count);
    place_side_by_side(where, replicas);
    TRY(expect_trials(&self.sweep, where, with->threads));
    if (with->place.sbatch)
        return place_print_script(where, likely, with->threads);
    TRY(place_acquire(where, likely, with->threads));
    FILE *shown = stdout_taken ? stderr : stdout;

    series *runs;
    TRY(series_start(memory, with->no_cache, where, replicas, &runs));
    fprintf(stderr, "validating on %s\n", self.sweep.validation);
    TRY(sweep_search(&self.sweep, runs, &how));
    fputc('\n', stderr);
    sweep_print_table(&self.sweep, shown);
    self.best = sweep_ranking(&self.sweep)[0];
    self.results = sweep_to_json(&self.sweep);

    json_t *record;
    fprintf(stderr, "\nrefitting trial %d, and judging it on the test data\n", self.best->number);
    TRY_AT(series_run(runs, memory, self.best->final, &how, &record), "the winner's run");
    print_winner(memory, &self, record, shown);
    return OK;
}

const command command_sweep = {
    .name = "sweep",
    .operands = "PIPELINE",
    .summary = "Search for the best options, without tuning on test data",
    .details = "Tries what the pipeline's `sweep` block lists, by grid, random or "
               "successive-halving search. Trials are judged on validation rows taken from the "
               "training rows. The winner is refit, judged once on the test rows, and written as "
               "best.yaml, beside sweep.json and its run's outputs.",
    .least_operands = 1,
    .most_operands = 1,
    .options = options,
    .run = run,
};
