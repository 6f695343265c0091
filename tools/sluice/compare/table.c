/* A comparison as one table, with a column for each run. */
#include "tools/sluice/compare/compare.h"
#include "tools/sluice/grid.h"
#include "tools/sluice/judge.h"

/* Each gives one line's text for a run's metric, or NULL if it has nothing to say. */
typedef const char *(*cell_text)(arena *memory, json_t *cell);

static const char *with_interval(arena *memory, json_t *value, json_t *ends, bool sign) {
    double low;
    double high;
    if (!value)
        return NULL;
    const char *text = text_format(memory, sign ? "%+.4f" : "%.4f", json_number_value(value));
    if (json_unpack(ends, "[FF]", &low, &high) != 0)
        return text;
    return text_format(memory, sign ? "%s [%+.4f, %+.4f]" : "%s [%.4f, %.4f]", text, low, high);
}

static const char *value_text(arena *memory, json_t *cell) {
    return with_interval(memory, json_object_get(cell, "value"), json_object_get(cell, "interval"),
                         false);
}

static const char *difference_text(arena *memory, json_t *cell) {
    return with_interval(memory, json_object_get(cell, "difference"),
                         json_object_get(cell, "difference_interval"), true);
}

static const char *verdict_text(arena *memory, json_t *cell) {
    const char *verdict;
    double p;
    if (json_unpack(cell, "{sssF}", "verdict", &verdict, "p_adjusted", &p) != 0)
        return NULL;
    return p < 1e-4 ? text_format(memory, "%s, p < 0.0001", verdict)
                    : text_format(memory, "%s, p = %.4f", verdict, p);
}

static const char *seeds_text(arena *memory, json_t *cell) {
    double mean;
    double deviation;
    if (json_unpack(cell, "{s{sFsF}}", "seeds", "mean", &mean, "deviation", &deviation) != 0)
        return NULL;
    return text_format(memory, "%.4f ± %.4f", mean, deviation);
}

static const char *seeds_difference_text(arena *memory, json_t *cell) {
    double mean;
    double deviation;
    if (json_unpack(cell, "{s{sFsF}}", "seeds", "difference", &mean, "difference_deviation",
                    &deviation) != 0)
        return NULL;
    return text_format(memory, "%+.4f ± %.4f", mean, deviation);
}

static json_t *entry_of(json_t *runs, size_t run, const char *section, const char *name) {
    return json_object_get(json_object_get(json_array_get(runs, run), section), name);
}

/* The last run has something to say if any has. */
static void add_line(arena *memory, grid *lines, json_t *runs, const char *metric,
                     const char *title, cell_text text_of) {
    if (!text_of(memory, entry_of(runs, json_array_size(runs) - 1, "metrics", metric)))
        return;
    grid_left(lines, title);
    for (size_t run = 0; run < json_array_size(runs); run++) {
        const char *text = text_of(memory, entry_of(runs, run, "metrics", metric));
        grid_left(lines, text ? text : "");
    }
}

static void add_gap(grid *lines, json_t *runs) {
    for (size_t at = 0; at <= json_array_size(runs); at++)
        grid_left(lines, "");
}

static void print_key(json_t *result, FILE *file) {
    size_t seeds = json_array_size(json_object_get(result, "seeds"));
    fprintf(file, "\n[ ]: %g%% bootstrap interval over %s users.\n",
            100 * json_number_value(json_object_get(result, "confidence")),
            text_count(json_integer_value(json_object_get(result, "users"))).text);
    if (json_array_size(json_object_get(result, "runs")) > 1)
        fputs("p: paired t-test over users against the first run, Holm-corrected for the whole "
              "table.\n",
              file);
    if (seeds)
        fprintf(file, "±: standard deviation over %zu seeds.\n", seeds);
}

void comparison_print(json_t *result, FILE *file) {
    SCRATCH(scratch);
    json_t *runs = json_object_get(result, "runs");
    grid *lines = grid_new(scratch, 1 + (int)json_array_size(runs));
    size_t at;
    json_t *each;
    grid_left(lines, "run");
    json_array_foreach(runs, at, each) {
        grid_left(lines, json_string_value(json_object_get(each, "name")));
    }
    json_array_foreach(json_object_get(result, "differences"), at, each) {
        const char *name = json_string_value(each);
        grid_left(lines, name);
        for (size_t run = 0; run < json_array_size(runs); run++)
            grid_left(lines, setting_text(scratch, entry_of(runs, run, "settings", name)));
    }
    add_gap(lines, runs);
    json_array_foreach(json_object_get(result, "metrics"), at, each) {
        const char *metric = json_string_value(each);
        add_line(scratch, lines, runs, metric, metric, value_text);
        add_line(scratch, lines, runs, metric, "  difference", difference_text);
        add_line(scratch, lines, runs, metric, "  verdict", verdict_text);
        add_line(scratch, lines, runs, metric, "  over seeds", seeds_text);
        add_line(scratch, lines, runs, metric, "    difference", seeds_difference_text);
    }
    fputs(grid_text(lines), file);
    print_key(result, file);
    json_array_foreach(json_object_get(result, "notes"), at, each) {
        fprintf(file, "note: %s\n", text_printable(scratch, json_string_value(each)));
    }
    fflush(file);
}
