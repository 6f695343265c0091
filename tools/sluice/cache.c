/* sluice cache: shows the cache of stage results, or clears it. */

#include "tools/sluice/command.h"
#include "tools/sluice/grid.h"
#include "tools/sluice/run/store.h"

enum { MOST_SHOWN = 20 };

typedef struct {
    bool all;
} settings;

static const char *const actions[] = {"show", "clear", NULL};

static const option options[] = {
    OPTION_FLAG(settings, all, false, .help = "list every entry, not just the latest"),
    {0},
};

static void add_line(arena *memory, grid *lines, const char *folder, const store_entry *entry) {
    const char *filter_name = entry->is_result ? "(damaged)" : "(checkpoint)";
    const char *origin = "";
    json_unpack(store_load(memory, store_entry_path(memory, folder, entry->key)), "{ssss}",
                "filter", &filter_name, "origin", &origin);
    char moment[32];
    strftime(moment, sizeof moment, "%Y-%m-%d %H:%M", localtime(&entry->used.tv_sec));
    grid_left(lines, moment);
    grid_right(lines, text_bytes((double)entry->bytes).text);
    grid_left(lines, filter_name);
    grid_left(lines, origin);
}

static status show(arena *memory, bool all) {
    const char *folder;
    int64_t limit;
    TRY(store_folder(memory, &folder));
    TRY(store_limit(&limit));
    int count;
    store_entry *entries = store_list(memory, folder, &count);
    grid *lines = grid_new(memory, 4);
    grid_left(lines, "last used");
    grid_right(lines, "size");
    grid_left(lines, "filter");
    grid_left(lines, "pipeline/stage");
    int64_t bytes = 0;
    int results = 0;
    for (int i = 0; i < count; i++) {
        bytes += entries[i].bytes;
        if (!entries[i].is_result && !entries[i].has_checkpoint)
            continue;
        if (results++ < MOST_SHOWN || all)
            add_line(memory, lines, folder, &entries[i]);
    }
    if (results)
        printf("%s%s\n", grid_text(lines), results > MOST_SHOWN && !all ? "...\n" : "");
    printf("%d %s, %s of at most %s, in %s\n", results, results == 1 ? "entry" : "entries",
           text_bytes((double)bytes).text, text_bytes((double)limit).text, folder);
    return OK;
}

static status run(arena *memory, const void *given, text_list operands) {
    const char *action = operands.count ? operands.values[0] : "show";
    if (text_position(actions, action) < 0)
        return refuse_unknown("action", action, actions);
    if (same(action, "clear") && !store_trim(-1))
        return fail("a run is using the cache; clear it when that has ended");
    return show(memory, ((const settings *)given)->all);
}

const command command_cache = {
    .name = "cache",
    .operands = "[show|clear]",
    .summary = "Show or clear the cache of stage results",
    .details = "SLUICE_CACHE moves the cache, which is in ~/.cache/sluice. SLUICE_CACHE_LIMIT sets "
               "its size, which is 5GB; the entries used longest ago go first.",
    .most_operands = 1,
    .words = actions,
    .options = options,
    .run = run,
};
