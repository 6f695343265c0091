/* Runs a sweep's trials, rung by rung. Grid and random search have one rung. */
#include "tools/sluice/grid.h"
#include "tools/sluice/judge.h"
#include "tools/sluice/sweep/sweep.h"

#include <stdlib.h>

typedef struct {
    sweep *sweep;
    series *runs;
    run_settings with;
    json_t *truth;  /* the first trial's checksum of the validation rows */
    status outcome; /* of the first trial */
} search;

/* Which metrics a stage gives is known only once it has run. */
static status settle_metric(sweep_block *block, json_t *metrics) {
    if (!block->metric)
        block->metric = metric_usual(metrics);
    TRY_NODE(metric_require(metrics, block->metric), block_place(block, "metric"));
    if (block->goal < 0)
        block->goal = metric_is_error(block->metric) ? GOAL_MIN : GOAL_MAX;
    return OK;
}

/* An input file may change while the sweep runs. */
static status check_truth(search *self, json_t *record) {
    json_t *truth = json_keep(self->sweep->memory, json_array());
    json_t *judge = json_object_get(json_object_get(record, "stages"), self->sweep->stage);
    const char *key;
    json_t *round;
    json_object_foreach(json_object_get(judge, "rounds"), key, round) {
        json_array_append(truth, json_object_get(json_object_get(round, "facts"), "truth"));
    }
    if (self->truth && !json_equal(truth, self->truth))
        return refuse("the validation rows changed between trials; the input must stay the same "
                      "while a sweep runs");
    self->truth = truth;
    return OK;
}

/* Gives OK if the sweep can go on, even though the trial failed. It cannot after a fault, which
 * says nothing of the trial and might have cost the best one. */
static status judge_trial(search *self, trial *each, queued_run *run) {
    sweep *all = self->sweep;
    PUSH(all->memory, all->ran, all->ran_count) = each;
    each->number = all->ran_count;
    status outcome = series_await(self->runs, run);
    if (run->struck || !run->ended) {
        error_prefix("trial %d", each->number);
        return outcome;
    }
    json_t *record = run->record;
    each->seconds = run->seconds;
    json_t *metrics = json_object_get(json_object_get(record, "metrics"), all->stage);
    if (outcome == OK && !metrics)
        outcome = refuse("'%s' gave no metrics", all->stage);
    if (outcome == OK) {
        each->metrics = json_keep(all->memory, json_incref(metrics));
        if (!self->truth)
            TRY(settle_metric(all->block, metrics));
        TRY(check_truth(self, record));
        outcome = metric_require(metrics, all->block->metric);
        each->score = json_number_value(json_object_get(metrics, all->block->metric));
    }
    if (outcome != OK)
        each->error = text_from(all->memory, span_of(error_message()));
    if (each->number == 1)
        self->outcome = outcome;
    return OK;
}

static void tell(const sweep *self, const trial *each, int last) {
    SCRATCH(scratch);
    const char *result = each->error ? text_format(scratch, "failed: %s", each->error)
                                     : text_format(scratch, "%s %.4f in %s", self->block->metric,
                                                   each->score, text_seconds(each->seconds).text);
    const char *line = text_format(scratch, "trial %d of %d: %s: %s", each->number, last,
                                   trial_words(scratch, each), result);
    fprintf(stderr, "%s\n", text_printable(scratch, line));
}

static int better_first(const void *left, const void *right, void *goal) {
    const trial *one = *(trial *const *)left;
    const trial *other = *(trial *const *)right;
    if (!one->error != !other->error)
        return one->error ? 1 : -1;
    if (one->rung != other->rung)
        return other->rung - one->rung;
    if (!one->error && one->score != other->score)
        return (one->score > other->score) == (*(int *)goal == GOAL_MAX) ? -1 : 1;
    return one->number - other->number;
}

trial **sweep_ranking(const sweep *self) {
    size_t count = (size_t)self->ran_count;
    trial **ranking = arena_copy(self->memory, (const void *)self->ran, count * sizeof(trial *));
    qsort_r((void *)ranking, count, sizeof(trial *), better_first, &self->block->goal);
    return ranking;
}

/* How many go on from a rung of `count`. */
static int survivors(const sweep *self, int count) {
    int factor = self->block->budget ? (int)self->block->budget->factor : 1;
    return (count + factor - 1) / factor;
}

static int trials_from(const sweep *self, int rung, int count) {
    if (rung == self->rung_count)
        return 0;
    return count + trials_from(self, rung + 1, survivors(self, count));
}

/* Trials may run side by side, and are judged in their order whichever ends first. */
static status run_rung(search *self, int rung, const int *points, int count) {
    sweep *all = self->sweep;
    trial *trials = &all->trials[rung * all->point_count];
    int last = all->ran_count + trials_from(all, rung, count);
    queued_run **runs = NEW(all->memory, queued_run *, count);
    for (int i = 0; i < count; i++)
        runs[i] = series_add(self->runs, trials[points[i]].pipeline, &self->with);
    for (int i = 0; i < count; i++) {
        TRY(judge_trial(self, &trials[points[i]], runs[i]));
        tell(all, &trials[points[i]], last);
        arena_destroy(runs[i]->memory);
    }
    return OK;
}

status sweep_search(sweep *self, series *runs, const run_settings *with) {
    search state = {self,
                    runs,
                    {.seed = with->seed,
                     .threads = with->threads,
                     .placement = with->placement,
                     .no_folder = true,
                     .show = SHOW_PROGRESS}};
    int count = self->point_count;
    int *points = NEW(self->memory, int, count);
    for (int i = 0; i < count; i++)
        points[i] = i;
    for (int rung = 0; rung < self->rung_count; rung++) {
        TRY(run_rung(&state, rung, points, count));
        trial **ranking = sweep_ranking(self);
        int most = survivors(self, count);
        for (count = 0; count < most && !ranking[count]->error && ranking[count]->rung == rung;
             count++)
            points[count] = ranking[count]->point;
    }
    if (state.truth)
        return OK;
    error_set("every trial failed; the first: %s", self->ran[0]->error);
    return state.outcome;
}
