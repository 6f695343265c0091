/* From spaces to the points to try. */
#include "filters/math/random.h"
#include "tools/sluice/sweep/block.h"

#include <math.h>
#include <stdlib.h>

/* A small space may hold fewer points than were asked for. */
enum { DRAWS_PER_TRIAL = 50 };

typedef struct {
    arena *memory;
    node *points;
    json_t *seen; /* its keys are the points, as text */
} collection;

/* Three digits, or more in a range that is narrow for its size, so that values read well. */
static double rounded(const range *self, double value) {
    double size = fmax(fabs(self->min), fabs(self->max));
    int digits = 3 + (int)fmax(0, log10(size / (self->max - self->min)));
    char text[40];
    snprintf(text, sizeof text, "%.*g", digits, value);
    return self->integer ? round(value) : strtod(text, NULL);
}

/* The value a share of the way along the range. */
static node *value_at(arena *memory, const range *self, double share, origin from) {
    double value = self->log ? exp(log(self->min) * (1 - share) + log(self->max) * share)
                             : self->min * (1 - share) + self->max * share;
    value = share == 0 ? self->min : share == 1 ? self->max : rounded(self, value);
    value = fmin(fmax(value, self->min), self->max);
    const char *text = self->integer
                           ? text_format(memory, "%lld", (long long)value)
                           : json_scalar_text(memory, json_keep(memory, json_real(value)));
    return node_new(memory, NODE_TEXT, text, from);
}

static int64_t grid_size(const axis *self) {
    return self->choices ? self->choices->count : self->between->steps;
}

static node *grid_value(arena *memory, const axis *self, int64_t step) {
    if (self->choices)
        return self->choices->values[step];
    return value_at(memory, self->between, (double)step / (double)(grid_size(self) - 1),
                    self->name->origin);
}

static node *random_value(arena *memory, const axis *self, generator *draws) {
    if (self->choices)
        return self->choices->values[random_below(draws, (uint64_t)self->choices->count)];
    range between = *self->between;
    if (between.integer) { /* so that rounding gives the ends their full share */
        between.min -= 0.499;
        between.max += 0.499;
    }
    return value_at(memory, &between, 1 - random_uniform(draws), self->name->origin);
}

static void collect(collection *self, node *point) {
    char *text = json_dumps(node_to_json(self->memory, point), JSON_SORT_KEYS);
    if (!json_object_get(self->seen, text))
        node_append(self->memory, self->points, point);
    json_object_set_new(self->seen, text, json_true());
    free(text);
}

static double grid_count(const space *self) {
    double count = 1;
    for (int i = 0; i < self->count; i++)
        count *= (double)grid_size(&self->axes[i]);
    return count;
}

/* The last axis changes fastest. */
static void collect_grid(collection *self, const space *within) {
    int64_t count = (int64_t)grid_count(within);
    for (int64_t number = 0; number < count; number++) {
        node *point = node_new(self->memory, NODE_MAP, NULL, self->points->origin);
        int64_t stride = count;
        for (const axis *each = within->axes; each < within->axes + within->count; each++) {
            stride /= grid_size(each);
            node_set(self->memory, point, each->name,
                     grid_value(self->memory, each, number / stride % grid_size(each)));
        }
        collect(self, point);
    }
}

/* The spaces take turns. */
static void collect_random(collection *self, const sweep_block *block, uint64_t seed) {
    for (int64_t draw = 0;
         self->points->count < block->trials && draw < block->trials * DRAWS_PER_TRIAL; draw++) {
        const space *within = &block->spaces[draw % block->space_count];
        generator draws = random_stream(seed, (uint64_t)draw);
        node *point = node_new(self->memory, NODE_MAP, NULL, self->points->origin);
        for (const axis *each = within->axes; each < within->axes + within->count; each++)
            node_set(self->memory, point, each->name, random_value(self->memory, each, &draws));
        collect(self, point);
    }
}

status block_points(arena *memory, const sweep_block *self, uint64_t seed, node **points) {
    *points = node_new(memory, NODE_LIST, NULL, block_place(self, "space")->origin);
    collection found = {memory, *points, json_keep(memory, json_object())};
    if (self->trials > 0) {
        collect_random(&found, self, seed);
        return OK;
    }
    double count = 0;
    for (int i = 0; i < self->space_count; i++)
        count += grid_count(&self->spaces[i]);
    if (count > MOST_TRIALS)
        return refuse_at(*points,
                         "the grid has %.15g points, and the limit is %d; draw some of them with "
                         "`method: random` and 'trials'",
                         count, MOST_TRIALS);
    for (int i = 0; i < self->space_count; i++)
        collect_grid(&found, &self->spaces[i]);
    return OK;
}

node *block_budgets(arena *memory, const sweep_block *self) {
    const budget *given = self->budget;
    range between = {.min = given->min,
                     .max = given->max,
                     .log = true,
                     .integer = given->min == floor(given->min) && given->max == floor(given->max)};
    int raises = (int)fmax(1, round(log(given->max / given->min) / log((double)given->factor)));
    node *budgets = node_new(memory, NODE_LIST, NULL, self->budget_name->origin);
    for (int rung = 0; rung <= raises; rung++)
        node_append(memory, budgets,
                    value_at(memory, &between, (double)rung / raises, budgets->origin));
    return budgets;
}
