/* The tables that end a run: each stage's cost, and the metrics. */
#include "tools/sluice/grid.h"
#include "tools/sluice/run/job.h"

static const char *rows_through(arena *memory, json_t *ports) {
    int64_t rows = 0;
    const char *name;
    json_t *totals;
    json_object_foreach(ports, name, totals) {
        rows += json_integer_value(json_object_get(totals, "rows"));
    }
    return rows ? text_from(memory, span_of(text_count(rows).text)) : "";
}

/* Each once. */
static const char *hosts_of(arena *memory, json_t *members) {
    const char **hosts = NEW(memory, const char *, json_array_size(members) + 1);
    for (size_t i = 0, count = 0; i < json_array_size(members); i++) {
        const char *host = json_string_value(json_object_get(json_array_get(members, i), "host"));
        if (host && text_position(hosts, host) < 0)
            hosts[count++] = host;
    }
    return text_join(memory, hosts, ",");
}

static void print_stages(arena *memory, json_t *stages, bool with_hosts) {
    grid *lines = grid_new(memory, 7 + with_hosts);
    grid_left(lines, "stage");
    grid_left(lines, "filter");
    if (with_hosts)
        grid_left(lines, "on");
    for (const char *const *title = NAMES("rows in", "rows out", "time", "cpu", "memory"); *title;
         title++)
        grid_right(lines, *title);
    const char *name;
    json_t *entry;
    json_object_foreach(stages, name, entry) {
        double seconds = 0;
        double cpu_seconds = 0;
        double bytes = 0;
        json_unpack(entry, "{s?Fs?Fs?F}", "seconds", &seconds, "cpu_seconds", &cpu_seconds,
                    "memory", &bytes);
        bool cached = json_is_true(json_object_get(entry, "cached"));
        grid_left(lines, name);
        grid_left(lines, json_string_value(json_object_get(entry, "filter")));
        if (with_hosts)
            grid_left(lines, cached ? "" : hosts_of(memory, json_object_get(entry, "members")));
        grid_right(lines, rows_through(memory, json_object_get(entry, "inputs")));
        grid_right(lines, rows_through(memory, json_object_get(entry, "outputs")));
        grid_right(lines, cached ? "cached" : text_seconds(seconds).text);
        grid_right(lines, cached ? "" : text_seconds(cpu_seconds).text);
        grid_right(lines, cached ? "" : text_bytes(bytes).text);
    }
    fprintf(stderr, "\n%s", grid_text(lines));
}

/* A row per metric, a column per stage that reports any. */
static void print_metrics(arena *memory, json_t *metrics, FILE *file) {
    json_t *all = json_keep(memory, json_object());
    grid *lines = grid_new(memory, 1 + (int)json_object_size(metrics));
    grid_left(lines, "metric");
    const char *judge;
    json_t *values;
    json_object_foreach(metrics, judge, values) {
        grid_right(lines, judge);
        json_object_update(all, values);
    }
    const char *name;
    json_t *any;
    json_object_foreach(all, name, any) {
        grid_left(lines, name);
        json_object_foreach(metrics, judge, values) {
            json_t *value = json_object_get(values, name);
            grid_right(lines, value ? text_format(memory, "%.4f", json_number_value(value)) : "");
        }
    }
    fputc('\n', stderr);
    fputs(grid_text(lines), file);
    fflush(file);
}

void summary_print(const job *self, json_t *record) {
    SCRATCH(scratch);
    print_stages(scratch, json_object_get(record, "stages"), self->host != NULL);
    json_t *metrics = json_object_get(record, "metrics");
    if (json_object_size(metrics))
        print_metrics(scratch, metrics, outputs_use_stdout(self) ? stderr : stdout);
    fprintf(stderr, "\nfinished in %s%s%s\n",
            text_seconds(json_number_value(json_object_get(record, "seconds"))).text,
            self->with.no_folder ? "" : "; results are in ",
            self->with.no_folder ? "" : self->with.out);
}
