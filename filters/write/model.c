/* write.model: save a trained model as one file, which the runner may publish as a version. */
#include "filters/write/model.h"

#include "filters/models/catalog.h"
#include "filters/models/unrecorded.h"
#include "pipes/outlet.h"

#include <sys/stat.h>

typedef write_model_settings settings;

typedef struct {
    bool saved;
} state;

static const option options[] = {
    OPTION_OUTPUT(settings, path, "model.sluice", .help = "the file to write"),
    OPTION_FOLDER(settings, folder,
                  .help =
                      "publish the model as the next version in this folder, and write no `path`"),
    OPTION_CHOICE(settings, promote, "always", .choices = NAMES("always", "no_worse", "never"),
                  .help = "when the new version becomes the current one; no_worse first fits and "
                          "judges the current version's recipe on this run's split"),
    OPTION_TEXT(settings, judge, NULL,
                .help =
                    "for no_worse, the evaluating stage; by default `quality`, or the only one"),
    OPTION_TEXT(settings, metric, NULL,
                .help = "for no_worse, what decides; by default NDCG at the first k, or RMSE"),
    OPTION_REAL(
        settings, tolerance, 0.02, .max = 1,
        .help =
            "for no_worse, the share of the metric that may be lost, if chance explains the loss"),
    OPTION_REAL(
        settings, least_data, 0.8, .max = 1,
        .help =
            "refuse to publish with less than this share of the current version's rows or users"),
    OPTION_FLAG(settings, accept_data, false,
                .help = "publish even if the data looks cut off: it has too few rows or users, or "
                        "ends earlier"),
    {0},
};

const char *publishing_folder(const outline *self) {
    return self->filter == &write_model ? ((const settings *)self->settings)->folder : NULL;
}

static status check(const outline *self) {
    const settings *with = self->settings;
    if (with->folder && !same(with->path, option_default(&options[0])))
        return refuse("give `path` or `folder`, not both");
    if (with->promote != PROMOTE_ALWAYS && !with->folder)
        return refuse("`promote` needs a `folder` of versions");
    if (with->promote == PROMOTE_ALWAYS && (with->judge || with->metric))
        return refuse("`judge` and `metric` decide nothing without `promote: no_worse`");
    return OK;
}

/* The server keeps its events private, so a copy of them must not be open to every account. */
static void keep_from_others(const char *path) {
    struct stat about;
    if (stat(path, &about) == 0 && S_ISREG(about.st_mode))
        chmod(path, about.st_mode & (S_IRWXU | S_IRWXG));
}

bool saved_model_is_due(stage *self) {
    bool due = !*stage_round(self)->key || stage_round(self)->role == ROUND_FINAL;
    ((state *)stage_state(self, sizeof(state)))->saved |= due;
    return due;
}

status saved_model_write(stage *self, const char *path) {
    if (!saved_model_is_due(self))
        return OK;
    parts *model;
    TRY(stage_read_parts(self, "model", &model));
    if (stage_has_input(self, "items")) {
        table *items;
        TRY(stage_read(self, "items", &items));
        TRY(catalog_attach(stage_arena(self), model, items, &model));
    }
    if (stage_has_input(self, "source_items")) {
        table *items;
        TRY(stage_read(self, "source_items", &items));
        TRY_AT(catalog_attach_source(stage_arena(self), model, items, &model),
               "input 'source_items'");
    }
    const char *kind;
    if (parts_get_text(model, "kind", &kind) == OK)
        report_fact("kind", "%s", kind);
    TRY(outlet_save_parts("model", path, *stage_round(self), model));
    if (unrecorded_saved(model))
        keep_from_others(path);
    return OK;
}

static status run(stage *self) {
    const settings *with = stage_settings(self);
    if (with->folder) /* the runner keeps these options to itself */
        return refuse("only `sluice run` can publish a version, as it records the whole run");
    return saved_model_write(self, with->path);
}

status saved_model_finish(stage *self) {
    if (!((state *)stage_state(self, sizeof(state)))->saved)
        return refuse("none of these rounds is final, so no one model stands for them; "
                      "give the split `final: true`, or train the model to be saved on the rows "
                      "before the split");
    return OK;
}

const filter write_model = {
    .name = "write.model",
    .summary = "Save a trained model, or publish it as a version",
    .details = "The file holds all that the model needs, with a format version and a checksum. "
               "Of several rounds, the final one is saved. `ingest.model` reads it back. With "
               "`folder`, the model becomes a numbered version there once the whole run has "
               "succeeded; see docs/versions.md.",
    .inputs = SAVED_MODEL_PORTS,
    .options = options,
    .check = check,
    .run = run,
    .finish = saved_model_finish,
};
