#include "tools/sluice/sweep/block.h"

#include "tools/sluice/plan.h"
#include "tools/sluice/plan/params.h"
#include "tools/sluice/plan/read.h"

#include <math.h>

enum { USUAL_RANDOM_TRIALS = 20 };
#define LARGEST_BOUND 1e15 /* whole numbers are exact up to here */

const char *const sweep_methods[] = {"grid", "random", "halving", NULL};
const char *const sweep_goals[] = {"max", "min", NULL};

static const option block_options[] = {
    OPTION_CHOICE(sweep_block, method, "grid", .choices = sweep_methods),
    OPTION_TEXT(sweep_block, metric, NULL),
    OPTION_CHOICE(sweep_block, goal, NULL, .choices = sweep_goals),
    OPTION_INT(sweep_block, trials, UNSET, .min = 1, .max = MOST_TRIALS),
    OPTION_INT(sweep_block, replicas, 1, .min = 1, .max = MOST_REPLICAS),
    OPTION_REAL(sweep_block, validation, UNSET, .above = true, .max = 0.9),
    {0},
};

static const option range_options[] = {
    OPTION_REAL(range, min, UNSET, .required = true, .min = -LARGEST_BOUND, .max = LARGEST_BOUND),
    OPTION_REAL(range, max, UNSET, .required = true, .min = -LARGEST_BOUND, .max = LARGEST_BOUND),
    OPTION_FLAG(range, log, false),
    OPTION_FLAG(range, integer, false),
    OPTION_INT(range, steps, 5, .min = 2, .max = MOST_TRIALS),
    {0},
};

static const option budget_options[] = {
    OPTION_TEXT(budget, option, NULL, .required = true),
    OPTION_REAL(budget, min, UNSET, .required = true, .min = 1e-6),
    OPTION_REAL(budget, max, UNSET, .required = true, .max = LARGEST_BOUND),
    OPTION_INT(budget, factor, 3, .min = 2, .max = MOST_TRIALS),
    {0},
};

static status read_range(arena *memory, const node *map, const range **result) {
    void *settings;
    TRY(node_read_options(memory, map, range_options, NULL, &settings));
    const range *self = *result = settings;
    if (self->min >= self->max)
        return refuse_at(map, "a range's min must be below its max");
    if (self->log && self->min <= 0)
        return refuse_at(map, "a log range must start above 0");
    if (self->integer && (self->min != floor(self->min) || self->max != floor(self->max)))
        return refuse_at(map, "an integer range must start and end at whole numbers");
    return OK;
}

static status read_axis(arena *memory, node *values, axis *self) {
    TRY(node_read_as(memory, NODE_LIST, &values));
    TRY(node_read_as(memory, NODE_MAP, &values));
    if (values->kind == NODE_MAP)
        return read_range(memory, values, &self->between);
    if (values->kind == NODE_LIST) {
        self->choices = values;
        return values->count ? OK
                             : refuse_at(values, "'%s' has no values to try", self->name->text);
    }
    node *only = node_new(memory, NODE_LIST, NULL, values->origin);
    node_append(memory, only, values);
    self->choices = only;
    return OK;
}

static status read_space(arena *memory, const node *map, sweep_block *self) {
    TRY(node_require(map, NODE_MAP, "a space, such as {fit.l2: [10, 100]},"));
    space read = {NEW(memory, axis, map->count), map->count};
    for (int i = 0; i < map->count; i++) {
        read.axes[i].name = map->keys[i];
        if (self->budget && same(map->keys[i]->text, self->budget->option))
            return refuse_at(map->keys[i], "'%s' is the budget, so it cannot be in the space too",
                             self->budget->option);
        TRY(read_axis(memory, map->values[i], &read.axes[i]));
    }
    PUSH(memory, self->spaces, self->space_count) = read;
    return OK;
}

static status read_spaces(arena *memory, sweep_block *self) {
    const node *spaces = node_get(self->written, "space");
    if (!spaces || (!spaces->text && spaces->count == 0))
        return refuse_at(block_place(self, "space"),
                         "a sweep needs a 'space', such as {fit.l2: [10, 100]}");
    if (spaces->kind != NODE_LIST)
        return read_space(memory, spaces, self);
    for (int i = 0; i < spaces->count; i++)
        TRY(read_space(memory, spaces->values[i], self));
    return OK;
}

static status read_budget(arena *memory, sweep_block *self) {
    const node *map = node_get(self->written, "budget");
    if (self->method != METHOD_HALVING)
        return map ? refuse_at(map, "a 'budget' needs `method: halving`") : OK;
    if (!map)
        return refuse_at(block_place(self, "method"),
                         "halving needs a 'budget', such as {option: fit.epochs, min: 2, max: 18}");
    void *settings;
    TRY(node_require(map, NODE_MAP, "'budget'"));
    TRY(node_read_options(memory, map, budget_options, NULL, &settings));
    self->budget = settings;
    self->budget_name = node_get(map, "option");
    if (self->budget->min >= self->budget->max)
        return refuse_at(map, "a budget's min must be below its max");
    return OK;
}

status block_read(arena *memory, const draft *pipeline, sweep_block **result) {
    if (!pipeline->sweep)
        return refuse_at(pipeline->top, "the pipeline has no 'sweep'; add one such as "
                                        "`sweep: {space: {fit.l2: [10, 100, 1000]}}`");
    node *written;
    void *settings;
    TRY(params_expand(&(expander){.memory = memory, .params = pipeline->params}, pipeline->sweep,
                      &written));
    TRY(node_require(written, NODE_MAP, "'sweep'"));
    TRY(node_read_options(memory, written, block_options, NAMES("space", "budget"), &settings));
    sweep_block *self = *result = settings;
    self->written = written;

    const char *dot = self->metric ? strchr(self->metric, '.') : NULL;
    if (dot) {
        self->stage = text_from(memory, (span){self->metric, (size_t)(dot - self->metric)});
        self->metric = dot + 1;
    }
    if (self->method == METHOD_GRID && self->trials > 0)
        return refuse_at(block_place(self, "trials"),
                         "a grid tries every point; 'trials' needs `method: random` or halving");
    if (self->method == METHOD_RANDOM && self->trials < 1)
        self->trials = USUAL_RANDOM_TRIALS;
    TRY(read_budget(memory, self));
    return read_spaces(memory, self);
}

const node *block_place(const sweep_block *self, const char *key) {
    const node *value = node_get(self->written, key);
    return value ? value : self->written;
}
