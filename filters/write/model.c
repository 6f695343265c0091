/* write.model: save a trained model as one file. */
#include "pipes/outlet.h"

typedef struct {
    const char *path;
} settings;

typedef struct {
    bool saved;
} state;

static const option options[] = {
    OPTION_OUTPUT(settings, path, "model.sluice", .help = "the file to write"),
    {0},
};

static status run(stage *self) {
    const settings *with = stage_settings(self);
    if (*stage_round(self)->key && stage_round(self)->role != ROUND_FINAL)
        return OK;
    parts *model;
    TRY(stage_read_parts(self, "model", &model));
    ((state *)stage_state(self, sizeof(state)))->saved = true;
    return outlet_save_parts("model", with->path, *stage_round(self), model);
}

static status finish(stage *self) {
    if (!((state *)stage_state(self, sizeof(state)))->saved)
        return refuse("none of these rounds is final, so no one model stands for them; "
                      "train the model to be saved on the rows before the split");
    return OK;
}

const filter write_model = {
    .name = "write.model",
    .summary = "Save a trained model",
    .details = "The file holds all that the model needs, with a format version and a checksum. "
               "Of several rounds, the final one is saved. `ingest.model` reads it back.",
    .inputs = PORTS({"model", "model", "the model to save"}),
    .options = options,
    .run = run,
    .finish = finish,
};
