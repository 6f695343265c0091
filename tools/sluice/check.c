/* sluice check: plans a pipeline, and runs nothing. */

#include "tools/sluice/command.h"
#include "tools/sluice/publish/publish.h"
#include "tools/sluice/run/runner.h"
#include "tools/sluice/serve.h"
#include "tools/sluice/sweep/sweep.h"

typedef struct {
    text_list set;
    bool print;
    place_flags place;
} settings;

static const option options[] = {
    OPTION_SET(settings),
    OPTIONS_PLACE(settings),
    OPTION_FLAG(settings, print, false,
                .help = "print the pipeline as it would run: bases, params and defaults filled in"),
    {0},
};

static status run(arena *memory, const void *given, text_list operands) {
    const settings *with = given;
    plan *checked = NULL;
    draft written;
    placement *where;
    TRY(place_open(memory, with->place, &where));
    TRY(draft_load(memory, operands.values[0], with->set, &written));
    TRY(plan_from_draft(memory, &written, NULL, &checked));
    plan_print_notes(checked);
    TRY(publish_check(checked));
    TRY(place_check(where, checked, 0));
    TRY(run_check_places(checked, where));
    TRY(serve_stage_of(checked, &(const planned_stage *){0}));
    if (written.sweep)
        TRY(sweep_prepare(memory, &written, 0, &(sweep){0}));
    if (with->print)
        return pipeline_print(plan_with_replicas(checked, plan_to_json(memory, checked)), stdout);
    printf("%s: ok, %d stage%s\n", operands.values[0], checked->stage_count,
           checked->stage_count == 1 ? "" : "s");
    return OK;
}

const command command_check = {
    .name = "check",
    .operands = "PIPELINE",
    .summary = "Check a pipeline without running it",
    .details = "Checks keys, option values, wiring, and that each input file can be read. "
               "'sluice run' makes the same checks first. A `sweep` block is checked too.",
    .least_operands = 1,
    .most_operands = 1,
    .options = options,
    .run = run,
};
