/* clean.sample: keep all the rows of some users, or of some values of another column. */

#include "filters/math/codes.h"
#include "pipes/sharing.h"

typedef struct {
    double share;
    const char *by;
} settings;

static const option options[] = {
    OPTION_REAL(settings, share, UNSET, .required = true, .above = true, .max = 1,
                .help = "each id's chance of being kept"),
    OPTION_TEXT(settings, by, "user", .help = "the column of ids"),
    {0},
};

static status run(stage *self) {
    const settings *with = stage_settings(self);
    id_lottery drawn = {.memory = stage_arena(self), .seed = stage_seed(self), .end = with->share};
    int64_t dropped = 0;
    for (;;) {
        SCRATCH(scratch);
        table *batch;
        column *ids;
        TRY(stage_next(self, "rows", &batch));
        if (!batch)
            break;
        TRY(table_require(batch, with->by, &ids));
        if (ids->type != COLUMN_TEXT)
            return refuse("`by` names a column of ids, and '%s' is not text", with->by);
        table *kept = id_lottery_rows(scratch, &drawn, batch, ids);
        dropped += batch->rows - kept->rows;
        TRY(stage_emit(self, "rows", kept));
    }
    TRY(stage_add_up(self, &dropped, 1));
    report_rows("dropped", dropped, "whose %s is not in the sample", with->by);
    return OK;
}

const filter clean_sample = {
    .name = "clean.sample",
    .summary = "Keep all the rows of a random share of the users",
    .details = "Whether an id is kept depends only on the id and the seed, so a log and its table "
               "of users keep the same ones, and a smaller share keeps some of a larger one's. "
               "Rows without an id are kept.",
    .inputs = PORTS({"rows", "table", "any rows"}),
    .outputs = PORTS({"rows", "table", "the rows of the ids that were drawn"}),
    .options = options,
    .run = run,
    .sharing = SHARED_BY_BATCH(),
};
