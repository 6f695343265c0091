#include "filters/serve/meters.h"

#include "filters/serve/edition.h"
#include "filters/serve/service.h"

#include <stdlib.h>

static const double bounds[] = {0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01,
                                0.025,  0.05,    0.1,    0.25,  1,      5};

enum { FIRST_CODE = 200, CODES = 400, BOUNDS = COUNT_OF(bounds) };

typedef struct route_meter {
    const char *labels;
    atomic_long nanoseconds;
    atomic_long buckets[BOUNDS + 1];
    atomic_long codes[CODES];
} route_meter;

meters *meters_new(arena *memory, const route *routes) {
    int count = 0;
    while (routes[count].path)
        count++;
    meters *self = NEW(memory, meters, 1);
    self->routes = routes;
    self->by_route = NEW(memory, route_meter, count + 2);
    self->by_route[0].labels = "method=\"\",route=\"\"";
    for (int at = 0; at < count; at++)
        self->by_route[at + 1].labels =
            text_format(memory, "method=\"%s\",route=\"%s\"", routes[at].method, routes[at].path);
    return self;
}

void meters_count(meters *self, const route *taken, int code, double seconds) {
    route_meter *own = &self->by_route[taken ? taken - self->routes + 1 : 0];
    int bucket = 0;
    while (bucket < BOUNDS && seconds > bounds[bucket])
        bucket++;
    own->buckets[bucket]++;
    own->nanoseconds += (long)(seconds * 1e9);
    own->codes[code - FIRST_CODE]++;
}

static void introduce(FILE *file, const char *name, const char *help) {
    const char *type = strstr(name, "_total")     ? "counter"
                       : strstr(name, "_seconds") ? "histogram"
                                                  : "gauge";
    fprintf(file, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void print_one(FILE *file, const char *name, long value, const char *help) {
    introduce(file, name, help);
    fprintf(file, "%s %ld\n", name, value);
}

static void print_requests(FILE *file, const meters *self) {
    introduce(file, "sluice_requests_total", "Requests answered.");
    for (const route_meter *each = self->by_route; each->labels; each++)
        for (int at = 0; at < CODES; at++)
            if (each->codes[at])
                fprintf(file, "sluice_requests_total{%s,status=\"%d\"} %ld\n", each->labels,
                        FIRST_CODE + at, each->codes[at]);
}

static void print_durations(FILE *file, const meters *self) {
    const char *name = "sluice_request_seconds";
    introduce(file, name, "From the end of a request to its reply.");
    for (const route_meter *each = self->by_route; each->labels; each++) {
        long count = 0;
        if (!each->nanoseconds)
            continue;
        for (int at = 0; at < BOUNDS; at++)
            fprintf(file, "%s_bucket{%s,le=\"%g\"} %ld\n", name, each->labels, bounds[at],
                    count += each->buckets[at]);
        count += each->buckets[BOUNDS];
        fprintf(file, "%s_bucket{%s,le=\"+Inf\"} %ld\n", name, each->labels, count);
        fprintf(file, "%s_sum{%s} %.9f\n", name, each->labels, (double)each->nanoseconds / 1e9);
        fprintf(file, "%s_count{%s} %ld\n", name, each->labels, count);
    }
}

status handle_metrics(request *asked, reply *out) {
    const meters *self = asked->service->meters;
    char *text = NULL;
    size_t length = 0;
    FILE *file = open_memstream(&text, &length);
    if (!file)
        return fail("cannot write the metrics: %m");
    print_requests(file, self);
    print_durations(file, self);
    introduce(file, "sluice_model_info", "The model that answers.");
    fprintf(file, "sluice_model_info{version=\"%s\",kind=\"%s\"} 1\n", asked->edition->version,
            asked->edition->model->kind->name);
    print_one(file, "sluice_swaps_total", self->swaps, "Versions swapped in.");
    print_one(file, "sluice_refused_versions_total", self->refused_versions,
              "Versions that could not be used.");
    print_one(file, "sluice_listed_items_total", self->listed, "Items in lists.");
    print_one(file, "sluice_fallback_items_total", self->fallbacks, "Those that were fallbacks.");
    print_one(file, "sluice_connections", self->connections, "Open connections.");
    print_one(file, "sluice_slow_clients_total", self->too_slow, "Connections cut as too slow.");
    print_one(file, "sluice_crowded_out_total", self->crowded_out, "Connections cut to make room.");
    print_one(file, "process_resident_memory_bytes", memory_resident(), "Memory in use.");
    fclose(file);
    out->type = "text/plain; version=0.0.4; charset=utf-8";
    reply_append(out, (span){text, length});
    free(text);
    return OK;
}
