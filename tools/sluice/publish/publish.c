#include "tools/sluice/publish/publish.h"

#include "pipes/events.h"
#include "pipes/files.h"
#include "tools/sluice/grid.h"
#include "tools/sluice/publish/publication.h"

#include <inttypes.h>

status publish_check(const plan *planned) {
    for (int i = 0; i < planned->stage_count; i++) {
        const outline *each = &planned->stages[i].outline;
        const write_model_settings *with = each->settings;
        if (publishing_folder(each) && with->promote == PROMOTE_NO_WORSE)
            TRY_AT(contest_find(planned, i, &(contest){0}), "stage '%s'", each->name);
    }
    return OK;
}

static status read_current(job *run, publication *self) {
    const char *folder = self->with->folder;
    TRY(versions_current(folder, &self->current_number));
    if (self->current_number != NO_VERSION)
        TRY_AT(version_record(run->memory, folder, self->current_number, &self->current),
               "roll back or promote another version first");
    return OK;
}

static status prepare(job *run, publication *self) {
    arena *memory = run->memory;
    task *writer = self->writer;
    const char *hidden;
    TRY(outputs_hide_near(run, self->with->folder, &hidden));
    TRY(version_begin(memory, hidden, &self->added.draft));
    TRY(read_current(run, self));
    writer->options = json_keep(memory, json_object());
    PUSH(memory, writer->staged.values, writer->staged.count) =
        text_format(memory, "path=%s/" VERSION_MODEL, self->added.draft);
    if (self->with->promote != PROMOTE_NO_WORSE)
        return OK;
    TRY(contest_find(run->plan, (int)(writer - run->tasks), &self->terms));
    if (self->current)
        self->rival = rival_plan(memory, run->plan, self->terms, self->current);
    for (int i = 0; i < self->rival.replay_count; i++)
        run->tasks[self->rival.replays[i].stage].captured[self->rival.replays[i].output] = true;
    return OK;
}

status publish_prepare(job *self) {
    for (task *each = self->tasks; each < self->tasks + self->plan->stage_count; each++)
        if (publishing_folder(&each->planned->outline))
            PUSH(self->memory, self->publications, self->publication_count) =
                (publication){.writer = each, .with = each->planned->outline.settings};
    for (int i = 0; i < self->publication_count; i++) {
        publication *each = &self->publications[i];
        TRY_AT(prepare(self, each), "stage '%s'", task_name(each->writer));
    }
    return OK;
}

/* Stage -> path -> checksum, for the stages that ran a program. */
static json_t *programs_in(json_t *record) {
    json_t *programs = json_object();
    const char *name;
    json_t *entry;
    json_object_foreach(json_object_get(record, "stages"), name, entry) {
        if (json_object_get(entry, "uses"))
            json_object_set(programs, name, json_object_get(entry, "uses"));
    }
    return programs;
}

static const char *kind_saved(const task *writer) {
    const char *kind = "";
    const char *key;
    json_t *round;
    json_object_foreach(json_object_get(writer->record, "rounds"), key, round) {
        json_unpack(round, "{s{ss}}", "facts", "kind", &kind);
    }
    return kind;
}

static status review(job *run, publication *self, json_t *record) {
    const task *trainer = &run->tasks[trainer_of(run->plan, (int)(self->writer - run->tasks))];
    json_t *data = extent_of(run->memory, trainer->record);
    TRY(extent_check(self, data));
    self->added.record = json_keep(
        run->memory, json_pack("{sO s{ss} sO ss so}", "sluice", json_object_get(record, "version"),
                               "model", "kind", kind_saved(self->writer), "data", data, "stage",
                               task_name(self->writer), "uses", programs_in(record)));
    for (const char *const *key = NAMES("metrics", "seed", "threads", "inputs", "pipeline"); *key;
         key++)
        json_object_set(self->added.record, *key, json_object_get(record, *key));
    self->added.promote = self->with->promote == PROMOTE_ALWAYS;
    self->added.replaces = ANY_VERSION;
    if (self->with->promote != PROMOTE_NO_WORSE)
        return OK;
    TRY(review_decide(run, self, record));
    json_object_set_new(json_object_get(self->added.record, "review"), "reason",
                        json_of_text(self->reason));
    return OK;
}

status publish_review(job *self, json_t *record) {
    for (int i = 0; i < self->publication_count; i++) {
        publication *each = &self->publications[i];
        TRY_AT(review(self, each, record), "stage '%s'", task_name(each->writer));
    }
    return OK;
}

status publish_commit(job *self) {
    for (int i = 0; i < self->publication_count; i++) {
        publication *each = &self->publications[i];
        bool deserved = each->added.promote;
        if (self->with.out)
            json_object_set_new(each->added.record, "run",
                                json_of_text(path_resolve(self->memory, self->with.out)));
        TRY_AT(versions_add(each->with->folder, &each->added), "stage '%s'",
               task_name(each->writer));
        if (deserved && !each->added.promote)
            each->reason = "the current version changed during the run";
    }
    return OK;
}

void publish_announce(const job *self) {
    for (int i = 0; i < self->publication_count; i++) {
        publication *each = &self->publications[i];
        const char *folder = text_printable(self->memory, each->with->folder);
        fprintf(stderr, "published version %" PRId64 " in %s, %s%s%s\n", each->added.number, folder,
                each->added.promote ? "and promoted it" : "but did not promote it",
                each->reason ? ": " : "",
                each->reason ? text_printable(self->memory, each->reason) : "");
        if (!each->added.promote)
            fprintf(stderr, "to serve it: sluice models %s promote %" PRId64 "\n", folder,
                    each->added.number);
    }
}
