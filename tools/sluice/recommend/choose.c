/* Picks the model for `sluice recommend`, on a part of the log that is held out. */
#include "filters/models/neighbors/spectral.h"
#include "tools/sluice/grid.h"
#include "tools/sluice/recommend/request.h"

#include <math.h>

/* With fewer users to judge on, the winner would be chance. */
enum { FEWEST_JUDGED = 20 };

/* The contenders train side by side, so of a longer log they get only some users' rows. */
#define MOST_COMPARED_ROWS 2e7

/* Finding an item's vector takes graph_filter at most as long as this many visits to pairs. */
enum { VISITS_PER_VECTOR = 300000 };

/* Needs no tuning, and falls back to popularity where it has nothing to say. */
static const contender without_validation = {"item_knn"};

/* EASE takes n^3 operations and 8 n^2 bytes, for n the fewer of users and items. It is tried
 * while that takes a second or two, and with more penalties while it takes next to nothing.
 * graph_filter passes over the pairs for each user or each item; it is tried while that takes a
 * few seconds. */
static const struct {
    contender entry;
    double largest_side; /* 0 for no limit */
    double most_visits;  /* to pairs, likewise */
} entrants[] = {
    {{"popular"}},
    {{"item_knn"}},
    {{"ials"}},
    {{"graph_filter"}, .most_visits = 4e10},
    {{"ease", 60}, 2000},
    {{"ease", 300}, 8000},
    {{"ease", 1500}, 2000},
};

static int list_contenders(json_t *survey, contender *all) {
    double users = record_number(survey, "fit", "users");
    double items = record_number(survey, "fit", "items");
    double pairs = record_number(survey, "fit", "liked_pairs");
    double side = fmin(users, items);
    double visits = pairs * (spectral_suits_table(users, items, pairs) ? items : users) +
                    VISITS_PER_VECTOR * items;
    double room = (double)memory_available() / 2;
    int count = 0;
    for (int i = 0; i < COUNT_OF(entrants); i++) {
        if (entrants[i].most_visits && visits > entrants[i].most_visits)
            continue;
        if (entrants[i].largest_side) {
            if (side > entrants[i].largest_side || 8 * side * side > room)
                continue;
            room -= 8 * side * side;
        }
        all[count++] = entrants[i].entry;
    }
    return count;
}

static double metric_of(json_t *record, int position, const char *name) {
    SCRATCH(scratch);
    double value = 0;
    json_unpack(record, "{s{s{sF}}}", "metrics", text_format(scratch, "judge_%d", position), name,
                &value);
    return value;
}

static const char *label_of(arena *memory, contender entry) {
    return entry.l2 ? text_format(memory, "%s, l2 %g", entry.model, entry.l2) : entry.model;
}

static void print_comparison(json_t *record, const contender *all, int count, int best,
                             int64_t judged) {
    SCRATCH(scratch);
    const char *const metrics[] = {"ndcg@10", "recall@10", "hit@10"};
    grid *lines = grid_new(scratch, COUNT_OF(metrics) + 3);
    grid_left(lines, "model");
    for (int i = 0; i < COUNT_OF(metrics); i++)
        grid_right(lines, metrics[i]);
    grid_right(lines, "vs popular");
    grid_left(lines, "");
    double yardstick = metric_of(record, 0, metrics[0]);
    for (int i = 0; i < count; i++) {
        grid_left(lines, label_of(scratch, all[i]));
        for (int j = 0; j < COUNT_OF(metrics); j++)
            grid_right(lines, text_format(scratch, "%.4f", metric_of(record, i, metrics[j])));
        double ratio = metric_of(record, i, metrics[0]) / yardstick;
        grid_right(lines, i && isfinite(ratio) ? text_format(scratch, "%.2fx", ratio) : "");
        grid_left(lines, i == best ? "<- chosen, and refitted on all rows" : "");
    }
    fprintf(stderr, "\nValidation on %s users, holding out %s:\n\n%s\n", text_count(judged).text,
            record_fact(record, "split", "split"), grid_text(lines));
}

/* `*record` is NULL if too few users could be judged, and then the error message says why. */
static status try_split(arena *memory, const request *asked, json_t *survey, const contender *all,
                        int count, json_t **record) {
    double share = MOST_COMPARED_ROWS / record_number(survey, "fit", "rows");
    double users = record_number(survey, "fit", "users");
    if (share < 1 && !asked->splits_at_random)
        fprintf(stderr, "the log is long, so models are tried on about %s of its %s users\n",
                text_count((int64_t)(share * users)).text, text_count((int64_t)users).text);
    json_t *pipeline = pipeline_to_validate(memory, asked, all, count, share);
    json_t *ran = NULL;
    status outcome = OK;
    if (users >= FEWEST_JUDGED)
        outcome = pipeline_run(memory, asked, pipeline, SHOW_PROGRESS, &ran);
    *record = record_number(ran, "judge_0", "users") >= FEWEST_JUDGED ? ran : NULL;
    if (!*record && outcome == OK)
        error_set("too few users have rows to validate on");
    return outcome == FAILED ? FAILED : OK;
}

/* Where each user's rows share one date, as in a survey, no history has an end to hold out. */
static status validate(arena *memory, request *asked, json_t *survey, const contender *all,
                       int count, json_t **record) {
    TRY(try_split(memory, asked, survey, all, count, record));
    if (*record || !record_fact(survey, "fit", "last"))
        return OK;
    asked->splits_at_random = true;
    return try_split(memory, asked, survey, all, count, record);
}

status choose_whether_to_judge(arena *memory, request *asked, json_t *survey, bool *judges) {
    json_t *record;
    TRY(validate(memory, asked, survey, &entrants[0].entry, 1, &record));
    *judges = record != NULL;
    return OK;
}

status choose_model(arena *memory, request *asked, json_t *survey, contender *chosen) {
    contender all[COUNT_OF(entrants)];
    int count = list_contenders(survey, all);
    json_t *record;
    TRY(validate(memory, asked, survey, all, count, &record));
    if (!record) {
        *chosen = without_validation;
        fprintf(stderr, "using %s, without comparing models: %s\n", chosen->model, error_message());
        return OK;
    }
    int best = 0;
    for (int i = 1; i < count; i++)
        if (metric_of(record, i, "ndcg@10") > metric_of(record, best, "ndcg@10"))
            best = i;
    *chosen = all[best];
    chosen->judged = true;
    print_comparison(record, all, count, best, (int64_t)record_number(record, "judge_0", "users"));
    return OK;
}
