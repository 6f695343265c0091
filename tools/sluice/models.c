/* sluice models: lists and shows the versions in a folder, and chooses the current one. */

#include "filters/versions/change.h"
#include "pipes/events.h"
#include "tools/sluice/command.h"
#include "tools/sluice/grid.h"
#include "tools/sluice/judge.h"
#include "tools/sluice/run/runner.h"

#include <inttypes.h>

typedef struct {
    bool json;
    int64_t keep;
} settings;

static const option options[] = {
    OPTION_FLAG(settings, json, false, .help = "print JSON, for `list` and `show`"),
    OPTION_INT(settings, keep, 10, .min = 1,
               .help = "for `prune`: keep this many of the newest versions, and this many of those "
                       "that were current last"),
    {0},
};

typedef enum { LIST, SHOW_ONE, PROMOTE, ROLL_BACK, PRUNE } action;
static const char *const actions[] = {"list", "show", "promote", "rollback", "prune", NULL};

static const char *state_of(integer_list served, int64_t number) {
    for (int i = served.count - 1; i >= 0; i--)
        if (served.values[i] == number)
            return i == served.count - 1 ? "current" : "earlier";
    return "published";
}

/* Each version's record, with its state and without its pipeline. */
static status gather(arena *memory, const char *folder, integer_list numbers, json_t **entries) {
    integer_list served;
    TRY(versions_served(memory, folder, &served));
    *entries = json_keep(memory, json_array());
    for (int i = 0; i < numbers.count; i++) {
        SCRATCH(scratch);
        json_t *record;
        json_t *entry = json_pack("{sI ss}", "version", (json_int_t)numbers.values[i], "state",
                                  state_of(served, numbers.values[i]));
        if (version_record(scratch, folder, numbers.values[i], &record) == OK)
            json_object_update(entry, record);
        else
            json_object_set_new(entry, "fault", json_of_text(error_message()));
        json_object_del(entry, "pipeline");
        json_array_append_new(*entries, entry);
    }
    return OK;
}

static const char *text_at(arena *memory, json_t *entry, const char *branch, const char *key) {
    json_t *value = json_object_get(branch ? json_object_get(entry, branch) : entry, key);
    if (json_is_integer(value) && branch)
        return text_from(memory, span_of(text_count(json_integer_value(value)).text));
    return text_printable(memory, setting_text(memory, value));
}

/* The metric that its review went by, or else the usual one. */
static const char *headline(arena *memory, json_t *entry) {
    json_t *all = json_object_get(entry, "metrics");
    const char *judge = "quality";
    const char *metric = NULL;
    json_unpack(entry, "{s{ssss}}", "review", "judge", &judge, "metric", &metric);
    json_t *metrics = json_object_get(all, judge);
    metrics = metrics ? metrics : json_object_iter_value(json_object_iter(all));
    metric = metric ? metric : metric_usual(metrics);
    if (!metric)
        return "-";
    return text_format(memory, "%s %.4f", text_printable(memory, metric),
                       json_number_value(json_object_get(metrics, metric)));
}

static void print_table(arena *memory, json_t *entries) {
    const char *const *titles = NAMES("version", "state", "published", "model", "rows", "users",
                                      "last date", "metric", "review");
    enum { WIDTH = 9 };
    grid *lines = grid_new(memory, WIDTH);
    for (int at = 0; at < WIDTH; at++)
        (at == 0 || at == 4 || at == 5 ? grid_right : grid_left)(lines, titles[at]);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        bool faulty = json_object_get(entry, "fault");
        grid_right(lines, text_at(memory, entry, NULL, "version"));
        grid_left(lines, text_at(memory, entry, NULL, "state"));
        grid_left(lines, text_at(memory, entry, NULL, "published"));
        grid_left(lines, text_at(memory, entry, "model", "kind"));
        grid_right(lines, text_at(memory, entry, "data", "rows"));
        grid_right(lines, text_at(memory, entry, "data", "users"));
        grid_left(lines, text_at(memory, entry, "data", "last"));
        grid_left(lines, headline(memory, entry));
        grid_left(lines, faulty ? text_at(memory, entry, NULL, "fault")
                                : text_at(memory, entry, "review", "verdict"));
    }
    fputs(grid_text(lines), stdout);
}

static status list(arena *memory, const char *folder, integer_list numbers, bool as_json) {
    json_t *entries;
    TRY(gather(memory, folder, numbers, &entries));
    if (as_json)
        run_print_json(entries, stdout);
    else
        print_table(memory, entries);
    return OK;
}

static status show(arena *memory, const char *folder, int64_t number, bool as_json) {
    json_t *record;
    if (number == NO_VERSION)
        TRY(versions_current(folder, &number));
    if (number == NO_VERSION)
        return refuse("%s has no current version; name one to show", folder);
    TRY(version_verify(memory, folder, number, &record));
    if (!as_json)
        return pipeline_print(record, stdout);
    run_print_json(record, stdout);
    return OK;
}

static status prune(arena *memory, const char *folder, int64_t keep) {
    integer_list removed;
    status outcome = versions_prune(memory, folder, keep, &removed);
    for (int i = 0; i < removed.count; i++)
        printf("removed version %" PRId64 "\n", removed.values[i]);
    if (outcome == OK && !removed.count)
        puts("nothing to remove");
    return outcome;
}

static status read_number(action chosen, text_list operands, int64_t *number) {
    *number = NO_VERSION;
    if (operands.count < 3)
        return chosen == PROMOTE ? refuse("`promote` needs a version's number") : OK;
    if (chosen != SHOW_ONE && chosen != PROMOTE)
        return refuse("`%s` takes no number%s", actions[chosen],
                      chosen == ROLL_BACK ? "; to go to a given version, promote it"
                      : chosen == PRUNE   ? "; see --keep"
                                          : "");
    if (!text_to_integer(span_of(operands.values[2]), number) || *number < 1)
        return refuse("expected a version's number, not '%s'", operands.values[2]);
    return OK;
}

static status run(arena *memory, const void *given, text_list operands) {
    const settings *with = given;
    const char *folder = operands.values[0];
    int chosen = operands.count > 1 ? text_position(actions, operands.values[1]) : LIST;
    if (chosen < 0)
        return refuse_unknown("action", operands.values[1], actions);
    int64_t number;
    integer_list numbers;
    TRY(read_number((action)chosen, operands, &number));
    TRY(versions_list(memory, folder, &numbers));
    if (!numbers.count && !(chosen == LIST && with->json))
        return refuse("%s holds no versions; write.model publishes one with `folder`", folder);
    if (chosen == LIST)
        return list(memory, folder, numbers, with->json);
    if (chosen == SHOW_ONE)
        return show(memory, folder, number, with->json);
    if (chosen == PRUNE)
        return prune(memory, folder, with->keep);
    TRY(chosen == PROMOTE ? versions_promote(folder, number) : versions_roll_back(folder, &number));
    printf("version %" PRId64 " is current\n", number);
    return OK;
}

const command command_models = {
    .name = "models",
    .operands = "FOLDER [ACTION]",
    .summary = "List, promote and roll back a model's versions",
    .details = "FOLDER is one that write.model publishes into. An ACTION is `list`, the default; "
               "`show [N]`, which checks a version and prints its record; `promote N`, which makes "
               "it current; `rollback`, which returns to the version that was current before, and "
               "further each time; or `prune`, which removes old versions. A damaged version never "
               "becomes current.",
    .least_operands = 1,
    .most_operands = 3,
    .words = actions,
    .options = options,
    .run = run,
};
