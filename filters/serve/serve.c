/* serve: answer over HTTP, once the run is done. The stage only saves the model; the runner then
 * becomes `sluice serve`. */
#include "filters/serve/origin.h"
#include "filters/serve/page/basemap.h"
#include "filters/write/model.h"
#include "pipes/sharing.h"

static const option options[] = {
    SERVE_OPTIONS,
    OPTION_OUTPUT(serve_settings, path, "served.sluice", .help = "the file to keep the model in"),
    {0},
};

static status check(const outline *self) {
    SCRATCH(scratch);
    const serve_settings *with = self->settings;
    TRY(origin_check_hosts(with->hosts));
    return basemap_check(scratch, with, &(const char *){0});
}

static status run(stage *self) {
    return saved_model_write(self, ((const serve_settings *)stage_settings(self))->path);
}

const filter serve = {
    .name = "serve",
    .summary = "Answer an application over HTTP",
    .details = "It saves the model of the final round. When the run has written its results, "
               "`sluice run` goes on as `sluice serve` with that file, until it is stopped. Other "
               "commands, such as `sluice sweep`, only save it. docs/serving.md lists the calls.",
    .inputs = SAVED_MODEL_PORTS,
    .options = options,
    .check = check,
    .run = run,
    .finish = saved_model_finish,
    .sharing = NOT_SHARED("it answers at one address, on all its threads"),
};
