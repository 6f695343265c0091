/* The runs to compare: read from their folders, or made from pipelines. */
#include "pipes/files.h"
#include "tools/sluice/compare/compare.h"
#include "tools/sluice/grid.h"
#include "tools/sluice/judge.h"
#include "tools/sluice/plan/load.h"
#include "tools/sluice/plan/query.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Adds to `names` the stages that a `from`, in any of its forms, reads. */
static void add_sources(json_t *from, json_t *names) {
    const char *source = json_string_value(from);
    if (source)
        json_object_setn_new(names, source, strcspn(source, "."), json_true());
    for (size_t i = 0; i < json_array_size(from); i++)
        add_sources(json_array_get(from, i), names);
    for (void *at = json_object_iter(from); at; at = json_object_iter_next(from, at))
        add_sources(json_object_iter_value(at), names);
}

/* It reads the record alone, as a plan would need the input files to be there still. */
json_t *entrant_stages(arena *memory, const entrant *self) {
    json_t *written = json_object_get(json_object_get(self->record, "pipeline"), "stages");
    json_t *needed = json_keep(memory, json_pack("{sb}", self->judge, true));
    const char *name;
    json_t *entry;
    for (size_t known = 0; known < json_object_size(needed);) {
        known = json_object_size(needed);
        json_object_foreach(written, name, entry) {
            if (json_object_get(needed, name))
                add_sources(json_object_get(entry, "from"), needed);
        }
    }
    json_t *stages = json_keep(memory, json_object());
    json_object_foreach(json_object_get(self->record, "stages"), name, entry) {
        if (json_object_get(needed, name))
            json_object_set(stages, name, entry);
    }
    return stages;
}

static status read_folder(comparison *self, entrant *each) {
    arena *memory = self->memory;
    const char *path = text_format(memory, "%s/run.json", each->folder);
    json_error_t problem;
    json_t *metrics;
    json_int_t seed;
    if (access(path, F_OK) != 0)
        return refuse("%s is not a run's folder: it has no run.json", each->folder);
    each->record = json_keep(memory, json_load_file(path, 0, &problem));
    if (!each->record ||
        json_unpack_ex(each->record, &problem, 0, "{sosIsos{}}", "pipeline", &each->pipeline,
                       "seed", &seed, "metrics", &metrics, "stages") != 0)
        return refuse("%s is not a run's record: %s", path, problem.text);
    each->seed = seed;

    const char **judges = NEW(memory, const char *, json_object_size(metrics) + 1);
    int count = 0;
    for (void *at = json_object_iter(metrics); at; at = json_object_iter_next(metrics, at))
        judges[count++] = json_object_iter_key(at);
    TRY_AT(judge_choose(judges, self->stage, &each->judge), "%s", each->name);
    each->stages = entrant_stages(memory, each);
    return OK;
}

/* Only the judge and what feeds it: writers would overwrite each other's files. */
static status plan_judged(const comparison *self, const draft *written, const node *changes,
                          entrant *each) {
    plan *planned;
    int judge;
    TRY(plan_from_draft(self->memory, written, changes, &planned));
    plan_print_notes(planned);
    TRY_AT(judge_in_plan(planned, self->stage, &judge), "%s", each->name);
    each->whole = planned;
    each->judge = planned->stages[judge].outline.name;
    each->pipeline = plan_needed_by(self->memory, planned, judge);
    return OK;
}

/* Where the next NAME=VALUE starts: a value may hold spaces too. */
static const char *next_change(const char *text) {
    for (const char *gap = text; (gap = strchr(gap, ' ')); gap++) {
        size_t length = strcspn(gap + 1, " =<>![]{},'\"");
        if (length > 0 && gap[1 + length] == '=' && gap[2 + length] != '=')
            return gap;
    }
    return text + strlen(text);
}

static status read_try(const draft *written, const char *text, node **changes) {
    arena *memory = written->memory;
    origin from = {.place = text_format(memory, "--try %s", text),
                   .folder = written->current_folder,
                   .unparsed = true};
    if (!span_is_utf8(span_of(text)))
        return refuse("%s: this is not UTF-8 text", from.place);
    *changes = node_new(memory, NODE_MAP, NULL, from);
    do {
        text += strspn(text, " ");
        const char *end = next_change(text);
        char *value = text_from(memory, (span){text, (size_t)(end - text)});
        const char *name = strsep(&value, "=");
        if (!value)
            return refuse("%s: expected PARAM=VALUE or STAGE.OPTION=VALUE", from.place);
        node_set(memory, *changes, node_new(memory, NODE_TEXT, name, from),
                 node_new(memory, NODE_TEXT, value, from));
        text = end;
    } while (*text);
    return OK;
}

status entrants_add(comparison *self, const char *path, text_list sets, int64_t seed,
                    text_list tries) {
    struct stat about;
    entrant base = {.name = path, .seed = seed};
    draft written;
    base.given = stat(path, &about) == 0 && S_ISDIR(about.st_mode);
    if (base.given) {
        base.folder = path;
        TRY(read_folder(self, &base));
        if (tries.count)
            TRY(draft_from_json(self->memory, base.pipeline, (text_list){0}, &written));
    } else {
        TRY(draft_load(self->memory, path, sets, &written));
        TRY(plan_judged(self, &written, NULL, &base));
    }
    PUSH(self->memory, self->entrants, self->count) = base;
    for (int i = 0; i < tries.count; i++) {
        entrant variant = {.name = tries.values[i], .seed = base.seed};
        node *changes;
        TRY(read_try(&written, tries.values[i], &changes));
        TRY(plan_judged(self, &written, changes, &variant));
        PUSH(self->memory, self->entrants, self->count) = variant;
    }
    return OK;
}

static queued_run *queue(comparison *self, entrant *each, bool keep_users) {
    each->folder = keep_users ? series_temporary(self->runs) : NULL;
    return series_add(self->runs, each->pipeline,
                      &(run_settings){.seed = each->seed,
                                      .threads = self->threads,
                                      .placement = self->placement,
                                      .out = each->folder,
                                      .no_folder = !keep_users,
                                      .show = each == self->entrants ? SHOW_NOTES : SHOW_PROGRESS});
}

static status await(comparison *self, entrant *each, queued_run *run) {
    fprintf(stderr, "running %s with seed %lld\n", text_printable(self->memory, each->name),
            (long long)each->seed);
    TRY_AT(series_await(self->runs, run), "%s", each->name);
    each->record = run->record;
    each->stages = entrant_stages(self->memory, each);
    return entrant_metrics(each) ? OK : refuse("%s: '%s' gave no metrics", each->name, each->judge);
}

status entrants_run(comparison *self, entrant *all, int count, bool keep_users) {
    queued_run **runs = NEW(self->memory, queued_run *, count);
    for (int i = 0; i < count; i++)
        runs[i] = all[i].record ? NULL : queue(self, &all[i], keep_users);
    for (int i = 0; i < count; i++) {
        if (runs[i])
            TRY(await(self, &all[i], runs[i]));
        TRY(terms_check(&all[i - i % self->count], &all[i]));
    }
    return OK;
}

double entrant_value(const entrant *self, const char *metric) {
    char text[32];
    snprintf(text, sizeof text, "%.*g", RECORD_DIGITS,
             json_number_value(json_object_get(entrant_metrics(self), metric)));
    return strtod(text, NULL);
}

json_t *entrant_files(arena *memory, const entrant *self) {
    json_t *files = json_keep(memory, json_object());
    json_object_update(files, json_object_get(self->record, "inputs"));
    const char *name;
    json_t *entry;
    json_object_foreach(self->stages, name, entry) {
        json_object_update(files, json_object_get(entry, "uses"));
    }
    return files;
}

status entrant_trim(const comparison *self, entrant *each) {
    draft written;
    TRY(draft_from_json(self->memory, each->pipeline, (text_list){0}, &written));
    return plan_judged(self, &written, NULL, each);
}
