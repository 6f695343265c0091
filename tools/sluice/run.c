/* sluice run: runs a pipeline. */

#include "tools/sluice/command.h"
#include "tools/sluice/programs.h"
#include "tools/sluice/run/runner.h"
#include "tools/sluice/serve.h"

typedef struct {
    text_list set;
    const char *out;
    int64_t seed;
    int64_t threads;
    bool no_cache;
    bool dry_run;
    place_flags place;
} settings;

static const option options[] = {
    OPTION_SET(settings),
    OPTION_OUTPUT(settings, out, NULL,
                  .help = "the folder for results; by default, a fresh one under runs/"),
    OPTIONS_RUN(settings),
    OPTIONS_PLACE(settings),
    OPTION_SBATCH(settings),
    OPTION_FLAG(settings, dry_run, false, .help = "say which stages would run, and why"),
    {0},
};

static status run(arena *memory, const void *given, text_list operands) {
    const settings *with = given;
    plan *planned;
    placement *where;
    programs_ignore_cache(with->no_cache);
    TRY(place_open(memory, with->place, &where));
    TRY(plan_load(memory, operands.values[0], with->set, &planned));
    plan_print_notes(planned);
    run_settings how = {.seed = with->seed,
                        .threads = with->threads,
                        .no_cache = with->no_cache,
                        .out = with->out,
                        .placement = where,
                        .show = SHOW_ALL};
    const planned_stage *server;
    TRY(serve_stage_of(planned, &server));
    if (with->place.on == ON_SLURM) /* the wait for an allocation may be long */
        TRY(run_check_outputs(planned, &how, &(bool){false}));
    if (with->place.sbatch)
        return place_print_script(where, planned, with->threads);
    if (with->dry_run) {
        TRY(place_check(where, planned, with->threads));
        return run_explain(memory, planned, &how);
    }
    TRY(place_acquire(where, planned, with->threads));
    json_t *record;
    status outcome = run_plan(memory, planned, &how, &record);
    place_release(where); /* before a server starts here, or a failure has the last word */
    TRY(outcome);
    const char *folder = json_string_value(json_object_get(record, "folder"));
    return server ? serve_after_run(memory, server, folder) : OK;
}

const command command_run = {
    .name = "run",
    .operands = "PIPELINE",
    .summary = "Run a pipeline",
    .details =
        "Each stage runs in its own process, unless the cache holds its result. Outputs "
        "appear together, with metrics.json, run.json and report.html, only if every "
        "stage succeeds. So does a version that write.model publishes; see 'sluice models --help'.",
    .least_operands = 1,
    .most_operands = 1,
    .options = options,
    .run = run,
};
