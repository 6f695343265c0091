#include "tools/sluice/programs.h"

#include "filters/external/external.h"
#include "filters/external/uses.h"
#include "tools/sluice/run/recipe.h"
#include "tools/sluice/run/store.h"

typedef struct {
    const char *key;
    const filter *filter;
    json_t *unsaved; /* its findings, until they are in the cache */
} acquaintance;

/* A sweep plans its pipeline for every trial. */
static arena *memory;
static acquaintance *known;
static int known_count;
static bool cache_ignored;

void programs_ignore_cache(bool ignored) {
    cache_ignored = ignored;
}

static const char *findings_path(const char *folder, const char *key) {
    return text_format(memory, "%s/%s.program", folder, key);
}

static json_t *cached_findings(const char *key) {
    const char *folder;
    if (cache_ignored || store_folder(memory, &folder) != OK)
        return NULL;
    json_t *findings = store_load(memory, findings_path(folder, key));
    return uses_change(memory, json_object_get(findings, "uses")) ? NULL : findings;
}

status program_describe(const char *path, const filter **described) {
    SCRATCH(scratch);
    memory = memory ? memory : arena_new(NULL);
    const char *identity;
    TRY(external_identify(scratch, path, &identity));
    json_t *facts = json_pack("[ooO*]", json_string_nocheck(path), json_string(identity),
                              recipe_platform(scratch));
    acquaintance met = {.key = store_key(memory, json_keep(scratch, facts))};
    if (!met.key)
        return refuse("the path %s is not UTF-8", path);
    for (int i = 0; i < known_count; i++) {
        *described = known[i].filter;
        if (same(known[i].key, met.key))
            return OK;
    }
    json_t *findings = cached_findings(met.key);
    if (!findings)
        TRY(external_interview(memory, path, &met.unsaved));
    TRY(external_filter(memory, path, findings ? findings : met.unsaved, &met.filter));
    PUSH(memory, known, known_count) = met;
    *described = met.filter;
    return OK;
}

void programs_keep(const char *folder, const char *draft_folder) {
    for (int i = 0; i < known_count; i++) {
        if (known[i].unsaved && !known[i].filter->live)
            store_save(draft_folder, findings_path(folder, known[i].key), known[i].unsaved);
        known[i].unsaved = NULL;
    }
}
