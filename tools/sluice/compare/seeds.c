/* The spread over seeds. A seed may change the split or the data, so all runs get the same seeds,
 * and a difference is taken within each seed. */
#include "filters/math/statistics.h"
#include "pipes/files.h"
#include "tools/sluice/compare/compare.h"

static status check_files(arena *memory, const entrant *self) {
    const char *path;
    json_t *stated;
    json_t *files = entrant_files(memory, self);
    json_object_foreach(files, path, stated) {
        checksum found;
        if (!json_is_string(stated))
            return refuse("it read %s, which cannot be read again", path);
        if (path_is_stream(path) || checksum_of_file(path, -1, &found) != OK)
            return refuse("%s cannot be read any more", path);
        if (!same(found.text, json_string_value(stated)))
            return refuse("%s has changed since", path);
    }
    return OK;
}

status seeds_prepare(const comparison *self) {
    for (entrant *each = self->entrants; each < self->entrants + self->count; each++) {
        if (!each->given)
            continue;
        TRY_AT(check_files(self->memory, each), "cannot run '%s' under other seeds", each->name);
        TRY(entrant_trim(self, each));
    }
    return OK;
}

/* again: [runs] */
static void enter_with_seed(const comparison *self, int64_t seed, entrant *again) {
    for (int run = 0; run < self->count; run++) {
        again[run] = self->entrants[run];
        if (again[run].seed != seed)
            again[run].record = NULL;
        again[run].seed = seed;
    }
}

/* A difference that some seed reverses is no finding, whatever the users say under one seed. */
static void add_difference(json_t *cell, const double *differences, int count) {
    spread found = spread_of(differences, count);
    json_object_update_new(
        json_object_get(cell, "seeds"),
        json_pack("{sfsf}", "difference", found.mean, "difference_deviation", found.deviation));
    double stated = json_number_value(json_object_get(cell, "difference"));
    for (int i = 0; i < count && json_object_get(cell, "verdict"); i++)
        if (differences[i] * stated < 0)
            json_object_set_new(cell, "verdict", json_string("unclear"));
}

/* again: [count, runs] */
static void add_spread(const comparison *self, const entrant *again, int count, int run,
                       const char *metric) {
    SCRATCH(scratch);
    double *values = NEW(scratch, double, count);
    double *differences = NEW(scratch, double, count);
    json_t *listed = json_array();
    for (int i = 0; i < count; i++) {
        values[i] = entrant_value(&again[i * self->count + run], metric);
        differences[i] = values[i] - entrant_value(&again[i * self->count], metric);
        json_array_append_new(listed, json_real(values[i]));
    }
    spread found = spread_of(values, count);
    json_t *cell = comparison_cell(self, run, metric);
    json_object_set_new(
        cell, "seeds",
        json_pack("{sosfsf}", "values", listed, "mean", found.mean, "deviation", found.deviation));
    if (run > 0)
        add_difference(cell, differences, count);
}

status seeds_add(comparison *self, text_list metrics, int count) {
    entrant *again = NEW(self->memory, entrant, count * self->count);
    for (int i = 0; i < count; i++) {
        int64_t seed = (int64_t)(((uint64_t)self->entrants[0].seed + (uint64_t)i) & INT64_MAX);
        json_array_append_new(json_object_get(self->result, "seeds"), json_integer(seed));
        enter_with_seed(self, seed, again + i * self->count);
    }
    TRY(entrants_run(self, again, count * self->count, false));
    for (int at = 0; at < metrics.count; at++)
        for (int run = 0; run < self->count; run++)
            add_spread(self, again, count, run, metrics.values[at]);
    return OK;
}
