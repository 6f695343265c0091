/* What a sweep found, as a table and as JSON. */
#include "pipes/events.h"
#include "tools/sluice/grid.h"
#include "tools/sluice/judge.h"
#include "tools/sluice/sweep/sweep.h"
#include "tools/sluice/version.h"

#include <math.h>

/* How a plot should lay out the values that were tried. */
static const char *axis_kind(const sweep *self, const char *name) {
    enum { WIDE_RATIO = 10 };
    double least = INFINITY;
    double most = -INFINITY;
    for (int point = 0; point < self->point_count; point++) {
        json_t *value = json_object_get(self->trials[point].settings, name);
        if (!value)
            continue;
        if (!json_is_number(value))
            return "choice";
        least = fmin(least, json_number_value(value));
        most = fmax(most, json_number_value(value));
    }
    return least > 0 && most >= WIDE_RATIO * least ? "log" : "linear";
}

static json_t *axes_of(const sweep *self) {
    const sweep_block *block = self->block;
    json_t *axes = json_object();
    for (const space *within = block->spaces; within < block->spaces + block->space_count; within++)
        for (const axis *each = within->axes; each < within->axes + within->count; each++)
            json_object_set_new(axes, each->name->text,
                                json_string(axis_kind(self, each->name->text)));
    return axes;
}

void sweep_print_table(const sweep *self, FILE *file) {
    SCRATCH(scratch);
    json_t *columns = json_keep(scratch, axes_of(self));
    bool has_rungs = self->block->budget != NULL;
    if (has_rungs)
        json_object_set_new(columns, self->block->budget->option, json_null());
    const char *name;
    json_t *kind;
    grid *lines = grid_new(scratch, 4 + has_rungs + (int)json_object_size(columns));
    grid_right(lines, "rank");
    grid_right(lines, "trial");
    if (has_rungs)
        grid_right(lines, "rung");
    json_object_foreach(columns, name, kind) {
        grid_left(lines, name);
    }
    grid_right(lines, text_format(scratch, "validation %s", self->block->metric));
    grid_right(lines, "time");

    trial **ranking = sweep_ranking(self);
    for (int i = 0; i < self->ran_count; i++) {
        const trial *each = ranking[i];
        grid_right(lines, each->error ? "-" : text_count(i + 1).text);
        grid_right(lines, text_count(each->number).text);
        if (has_rungs)
            grid_right(lines, text_count(each->rung).text);
        json_object_foreach(columns, name, kind) {
            grid_left(lines, setting_text(scratch, json_object_get(each->settings, name)));
        }
        grid_right(lines, each->error ? "failed" : text_format(scratch, "%.4f", each->score));
        grid_right(lines, text_seconds(each->seconds).text);
    }
    fputs(grid_text(lines), file);
    fflush(file);
}

static json_t *trial_to_json(const trial *self, int rank) {
    json_t *entry = json_pack("{si si sO sf}", "number", self->number, "rung", self->rung,
                              "settings", self->settings, "seconds", self->seconds);
    json_object_update_new(entry, self->error
                                      ? json_pack("{so}", "error", json_of_text(self->error))
                                      : json_pack("{si sf sO}", "rank", rank, "score", self->score,
                                                  "metrics", self->metrics));
    return entry;
}

json_t *sweep_to_json(const sweep *self) {
    const sweep_block *block = self->block;
    trial **ranking = sweep_ranking(self);
    int *ranks = NEW(self->memory, int, self->ran_count);
    for (int i = 0; i < self->ran_count; i++)
        ranks[ranking[i]->number - 1] = i + 1;
    json_t *trials = json_array();
    for (int i = 0; i < self->ran_count; i++)
        json_array_append_new(trials, trial_to_json(self->ran[i], ranks[i]));
    const trial *best = ranking[0];
    return json_keep(self->memory,
                     json_pack("{sO ss ss s{ss ss ss} ss so ss? so s{si sO sf}}", "name",
                               json_object_get(best->final, "name"), "version", SLUICE_VERSION,
                               "method", sweep_methods[block->method], "metric", "stage",
                               self->stage, "name", block->metric, "goal", sweep_goals[block->goal],
                               "validation", self->validation, "axes", axes_of(self), "budget",
                               block->budget ? block->budget->option : NULL, "trials", trials,
                               "best", "number", best->number, "settings", best->settings, "score",
                               best->score));
}
