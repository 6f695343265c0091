/* Whether this run's recipe is no worse than the current version's, on this run's split. */
#include "pipes/files.h"
#include "tools/sluice/compare/compare.h"
#include "tools/sluice/judge.h"
#include "tools/sluice/publish/publication.h"

#include <inttypes.h>
#include <math.h>

static const char *room_for(const job *run, const publication *self, const char *name) {
    return text_format(run->memory, "%s/%s.%s", run->workshop, task_name(self->writer), name);
}

/* On the very rows that this run's stages sent, so a log that grows meanwhile changes nothing. */
static status run_rival(job *run, const publication *self, entrant *old) {
    for (int i = 0; i < self->rival.replay_count; i++) {
        const replay *each = &self->rival.replays[i];
        const char *path = captured_stream(run, &run->tasks[each->stage], each->output);
        json_object_set_new(each->reader, "path", json_string_nocheck(path));
    }
    display_note(run, self->writer,
                 text_format(run->memory, "fitting the recipe of %s on the same split", old->name));
    run_settings with = {.seed = run->with.seed,
                         .threads = run->with.threads,
                         .no_cache = true,
                         .out = old->folder,
                         .show = run->with.show < SHOW_PROGRESS ? SHOW_NOTHING : SHOW_PROGRESS};
    plan *planned;
    TRY(plan_from_json(run->memory, self->rival.pipeline, (text_list){0}, &planned));
    TRY(run_plan(run->memory, planned, &with, &old->record));
    old->stages = entrant_stages(run->memory, old);
    return OK;
}

/* This run as `sluice compare` would read it, less the final round, which the rival skips. */
static status enter_own(job *run, const publication *self, json_t *record, entrant *own) {
    const task *judge = &run->tasks[self->terms.judge];
    own->record = record;
    own->stages = json_keep(run->memory, json_deep_copy(entrant_stages(run->memory, own)));
    const char *name;
    json_t *entry;
    json_object_foreach(own->stages, name, entry) {
        json_object_del(json_object_get(entry, "rounds"), "final");
    }
    return file_clone(captured_stream(run, judge, task_metrics_output(judge)),
                      text_format(run->memory, "%s/%s", own->folder,
                                  run_user_metrics_file(run->memory, own->judge)));
}

static void conclude(publication *self, bool promote, const char *verdict, const char *reason) {
    self->added.promote = promote;
    self->reason = reason;
    json_object_set_new(json_object_get(self->added.record, "review"), "verdict",
                        json_string(verdict));
}

/* With few users a test finds nothing, so a loss must be small as well as within chance. */
static status weigh(const comparison *both, publication *self, const char *metric) {
    TRY(terms_check(&both->entrants[0], &both->entrants[1]));
    TRY(metric_require(entrant_metrics(&both->entrants[0]), metric));
    double before = entrant_value(&both->entrants[0], metric);
    double now = entrant_value(&both->entrants[1], metric);
    double loss = metric_is_error(metric) ? now - before : before - now;
    bool worse = loss > self->with->tolerance * fabs(before);
    if (loss > 0 && !worse)
        TRY(inference_differs(both, metric, &worse));
    json_object_set_new(json_object_get(self->added.record, "review"), "current_value",
                        json_real(before));
    const char *verdict = worse ? "worse" : "no worse";
    conclude(self, !worse, verdict,
             text_format(both->memory,
                         "its recipe is %s than that of %s, with %s %.4f against %.4f%s", verdict,
                         both->entrants[0].name, metric, now, before,
                         loss > 0 && !worse ? ", which is within chance" : ""));
    return OK;
}

/* Fails if the old recipe cannot be judged, which is no fault of this run's model. */
static status contend(job *run, publication *self, json_t *record, const char *metric) {
    if (self->rival.obstacle)
        return refuse("%s", self->rival.obstacle);
    const char *judge = task_name(&run->tasks[self->terms.judge]);
    entrant entrants[] = {
        {.name = text_format(run->memory, "version %" PRId64, self->current_number),
         .folder = room_for(run, self, "current"),
         .judge = judge},
        {.name = "this run", .folder = room_for(run, self, "own"), .judge = judge},
    };
    TRY(enter_own(run, self, record, &entrants[1]));
    TRY(run_rival(run, self, &entrants[0]));
    return weigh(&(comparison){.memory = run->memory, .entrants = entrants, .count = 2}, self,
                 metric);
}

status review_decide(job *run, publication *self, json_t *record) {
    arena *memory = run->memory;
    const char *judge = task_name(&run->tasks[self->terms.judge]);
    json_t *metrics = json_object_get(json_object_get(record, "metrics"), judge);
    if (!metrics)
        return refuse("'%s' gave no metrics", judge);
    const char *metric = self->with->metric ? self->with->metric : metric_usual(metrics);
    TRY(metric_require(metrics, metric));
    json_object_set_new(self->added.record, "review",
                        json_pack("{ss ss sO so*}", "judge", judge, "metric", metric, "value",
                                  json_object_get(metrics, metric), "current",
                                  self->current ? json_integer(self->current_number) : NULL));
    self->added.replaces = self->current_number;
    if (!self->current) {
        conclude(self, true, "first", "there was no current version");
        return OK;
    }
    if (!self->rival.pipeline && !self->rival.obstacle) {
        conclude(
            self, true, "same recipe",
            text_format(memory, "its recipe is that of version %" PRId64, self->current_number));
        return OK;
    }
    if (contend(run, self, record, metric) == OK)
        return OK;
    conclude(self, false, "not compared",
             text_format(memory, "the recipe of version %" PRId64 " cannot be judged beside it: %s",
                         self->current_number, error_message()));
    return OK;
}
