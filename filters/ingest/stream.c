/* ingest.stream: send the rows of a saved stream again, round by round. */
#include "pipes/inlet.h"
#include "pipes/sharing.h"

typedef struct {
    const char *path;
    bool final;
} settings;

static const option options[] = {
    OPTION_INPUT(settings, path, .required = true, .help = "a saved stream of rows"),
    OPTION_FLAG(settings, final, true, .help = "whether to send a final round too"),
    {0},
};

/* Frames that make no sense are a failure on an edge, but here they are the user's file. */
static status blame_file(stage *self, status outcome) {
    const settings *with = stage_settings(self);
    return outcome == OK ? OK : refuse("%s: %s", with->path, error_message());
}

static status send_round(stage *self, inlet *stream, const round_label *label) {
    if (*label->key)
        TRY(stage_begin_round(self, *label));
    for (table *batch;;) {
        TRY(blame_file(self, inlet_next(stream, &batch)));
        if (!batch)
            return OK;
        TRY(stage_emit(self, "rows", batch));
    }
}

static status run(stage *self) {
    const settings *with = stage_settings(self);
    arena *round_memory = arena_new(stage_arena(self));
    inlet *stream;
    TRY(inlet_open_file(stage_arena(self), "table", with->path, &stream));
    for (const round_label *label;; arena_clear(round_memory)) {
        TRY(blame_file(self, inlets_next_round(round_memory, &stream, 1, &label)));
        if (!label)
            return OK;
        if (with->final || label->role != ROUND_FINAL)
            TRY(send_round(self, stream, label));
    }
}

const filter ingest_stream = {
    .name = "ingest.stream",
    .summary = "Read the rows of a saved stream",
    .details = "Such a file comes from `sluice stage --output PORT=file:PATH`, or is a run's "
               "STAGE.users.stream. Columns and rounds are as they were saved.",
    .outputs = PORTS({"rows", "table", "the saved rows"}),
    .options = options,
    .run = run,
    .sharing =
        NOT_SHARED("it reads its file from start to end", .makes_rounds = whatever_the_settings),
};
