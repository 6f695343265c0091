#include "filters/serve/service.h"

#include "filters/math/processor.h"
#include "filters/serve/http.h"
#include "filters/serve/live.h"
#include "filters/serve/page/basemap.h"
#include "filters/serve/people.h"
#include "filters/serve/routes.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* Gives a descriptor that can be read once a signal asks to stop. Threads inherit the mask, so this
 * comes before any is started. */
static status catch_signals(int *stop) {
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGINT);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    signal(SIGPIPE, SIG_IGN);
    *stop = signalfd(-1, &endings, SFD_CLOEXEC);
    return *stop >= 0 ? OK : fail("cannot wait for signals: %m");
}

static const route *all_routes(arena *memory) {
    const route *tables[] = {model_routes, event_routes, account_routes, page_routes(memory)};
    route *all = NULL;
    int count = 0;
    for (int at = 0; at < COUNT_OF(tables); at++)
        for (const route *each = tables[at]; each->path; each++)
            PUSH(memory, all, count) = *each;
    PUSH(memory, all, count) = (route){0};
    return all;
}

static void announce(const service *self) {
    const edition *first = live_hold(self->live);
    if (first->places && self->basemap->script.length == 0)
        fputs("the page has no map: install libjs-leaflet, or give `leaflet`\n", stderr);
    fprintf(stderr, "serving %s, version %s, at %s\n", first->model->kind->name, first->version,
            self->address);
    live_release(first);
}

status service_run(const char *path, const serve_settings *with) {
    SCRATCH(memory);
    service *self = NEW(memory, service, 1);
    self->with = *with;
    if (with->threads < 1)
        self->with.threads = processor_count();
    int stop;
    http *door;
    TRY(catch_signals(&stop));
    TRY(basemap_open(memory, with, &self->basemap));
    TRY(http_listen(memory, self, &door));
    TRY(live_open(memory, path, &self->live));
    TRY(people_open(memory, self, &self->people));
    self->routes = all_routes(memory);
    self->meters = meters_new(memory, self->routes);
    arena_recycle();
    TRY(live_watch(memory, self->live, self->meters));
    announce(self);
    status outcome = http_serve(door, stop);
    close(stop);
    return outcome;
}
