/* What is not the same in all the runs: filters, options, wiring, files and seeds. */
#include "tools/sluice/compare/compare.h"

enum { SHOWN_DIGITS = 8 };

/* "STAGE.OPTION" -> value, for the judged stages; and the seed and the version. */
static json_t *settings_of(arena *memory, const entrant *self) {
    json_t *settings = json_keep(memory, json_object());
    json_t *written = json_object_get(json_object_get(self->record, "pipeline"), "stages");
    const char *stage_name;
    json_t *entry;
    json_object_foreach(self->stages, stage_name, entry) {
        const char *key;
        json_t *value;
        json_object_foreach(json_object_get(written, stage_name), key, value) {
            json_object_set(settings, text_format(memory, "%s.%s", stage_name, key), value);
        }
    }
    json_object_set(settings, "seed", json_object_get(self->record, "seed"));
    json_object_set(settings, "version", json_object_get(self->record, "version"));
    return settings;
}

/* "contents of PATH" -> the start of its checksum. */
static json_t *contents_of(arena *memory, const entrant *self) {
    json_t *contents = json_keep(memory, json_object());
    const char *path;
    json_t *sum;
    json_t *files = entrant_files(memory, self);
    json_object_foreach(files, path, sum) {
        if (json_is_string(sum))
            json_object_set_new(contents, text_format(memory, "contents of %s", path),
                                json_sprintf("%.*s", SHOWN_DIGITS, json_string_value(sum)));
    }
    return contents;
}

/* With `absence_counts` false, only the runs that have the name are compared. */
static bool differs(json_t *const *values, int count, const char *name, bool absence_counts) {
    json_t *first = NULL;
    for (int i = 0; i < count; i++) {
        json_t *own = json_object_get(values[i], name);
        if (own ? first && !json_equal(first, own) : absence_counts)
            return true;
        first = first ? first : own;
    }
    return false;
}

static void add_kind(const comparison *self, json_t *(*gather)(arena *, const entrant *),
                     bool absence_counts) {
    SCRATCH(scratch);
    json_t **values = NEW(scratch, json_t *, self->count);
    json_t *all = json_keep(scratch, json_object());
    for (int i = 0; i < self->count; i++) {
        values[i] = gather(scratch, &self->entrants[i]);
        json_object_update(all, values[i]);
    }
    const char *name;
    json_t *any;
    json_object_foreach(all, name, any) {
        if (!differs(values, self->count, name, absence_counts))
            continue;
        json_array_append_new(json_object_get(self->result, "differences"), json_string(name));
        for (int i = 0; i < self->count; i++) {
            json_t *entry = json_array_get(json_object_get(self->result, "runs"), (size_t)i);
            json_t *own = json_object_get(values[i], name);
            json_object_set(json_object_get(entry, "settings"), name, own ? own : json_null());
        }
    }
}

void differences_add(const comparison *self) {
    add_kind(self, settings_of, true);
    add_kind(self, contents_of, false); /* another path shows as an option */
}
