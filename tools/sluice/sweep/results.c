/* What a sweep found, as a table and as JSON. */
#include "pipes/events.h"
#include "tools/sluice/grid.h"
#include "tools/sluice/judge.h"
#include "tools/sluice/sweep/sweep.h"
#include "tools/sluice/version.h"

/* Name -> how a plot should lay it out. An axis that spaces treat differently is a choice. */
static json_t *axes_of(const sweep_block *block) {
    json_t *axes = json_object();
    for (const space *within = block->spaces; within < block->spaces + block->space_count; within++)
        for (const axis *each = within->axes; each < within->axes + within->count; each++) {
            const char *kind = each->choices ? "choice" : each->between->log ? "log" : "linear";
            const char *before = json_string_value(json_object_get(axes, each->name->text));
            json_object_set_new(axes, each->name->text,
                                json_string(before && !same(before, kind) ? "choice" : kind));
        }
    return axes;
}

void sweep_print_table(const sweep *self, FILE *file) {
    SCRATCH(scratch);
    json_t *columns = json_keep(scratch, axes_of(self->block));
    if (self->block->budget)
        json_object_set_new(columns, self->block->budget->option, json_null());
    const char *name;
    json_t *kind;
    grid *lines = grid_new(scratch, 4 + (int)json_object_size(columns));
    grid_right(lines, "rank");
    grid_right(lines, "trial");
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
                               "validation", self->validation, "axes", axes_of(block), "budget",
                               block->budget ? block->budget->option : NULL, "trials", trials,
                               "best", "number", best->number, "settings", best->settings, "score",
                               best->score));
}
