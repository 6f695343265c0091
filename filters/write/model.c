/* write.model: save a trained model as one file. */
#include "filters/write/model.h"

#include "filters/models/catalog.h"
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

status saved_model_write(stage *self, const char *path) {
    if (*stage_round(self)->key && stage_round(self)->role != ROUND_FINAL)
        return OK;
    parts *model;
    TRY(stage_read_parts(self, "model", &model));
    if (stage_has_input(self, "items")) {
        table *items;
        TRY(stage_read(self, "items", &items));
        TRY(catalog_attach(stage_arena(self), model, items, &model));
    }
    ((state *)stage_state(self, sizeof(state)))->saved = true;
    return outlet_save_parts("model", path, *stage_round(self), model);
}

static status run(stage *self) {
    return saved_model_write(self, ((const settings *)stage_settings(self))->path);
}

status saved_model_finish(stage *self) {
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
    .inputs = SAVED_MODEL_PORTS,
    .options = options,
    .run = run,
    .finish = saved_model_finish,
};
