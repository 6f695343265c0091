/* Finds room for all stages at once. Stages wait for one another, so none can wait for room. */

#include "tools/sluice/place/placement.h"

#include <math.h>
#include <stdlib.h>

/* The first choices nearly always do; a tight fit may need some taken back. */
enum { MOST_STEPS = 20000 };

typedef struct {
    const pool *hosts;
    demand **order; /* the hardest to place first */
    int count;
    machine *loads; /* [hosts->count]: what is reserved */
    int *guests;    /* [hosts->count]: how many workers */
    int *own;       /* [count, hosts->count]: how many of each stage's workers */
    int steps;
    int stuck; /* the latest in `order` that was reached */
} search;

int pool_position(const pool *self, const char *name) {
    for (int i = 0; i < self->count; i++)
        if (same(self->machines[i].name, name))
            return i;
    return -1;
}

static int64_t reserved_processors(const demand *each) {
    return each->reserves ? each->threads : 0;
}

static bool has_room(const search *self, const demand *each, int at) {
    const machine *host = &self->hosts->machines[at];
    text_list named = each->wish->hosts;
    if (named.count && text_position(named.values, host->name) < 0)
        return false;
    int64_t threads = each->threads + (each->reserves ? self->loads[at].processors : 0);
    if (host->processors && !self->hosts->crowdable && each->threads > 0 &&
        threads > host->processors)
        return false;
    return !host->bytes || self->loads[at].bytes + each->wish->bytes <= host->bytes;
}

static int *own_workers(const search *self, int position) {
    return self->own + (ptrdiff_t)position * self->hosts->count;
}

static void move_in(search *self, int position, int at, int sign) {
    const demand *each = self->order[position];
    own_workers(self, position)[at] += sign;
    self->loads[at].processors += sign * reserved_processors(each);
    self->loads[at].bytes += sign * each->wish->bytes;
    self->guests[at] += sign;
}

static int workers_on(const demand *each, int at) {
    int count = 0;
    for (int i = 0; i < each->workers; i++)
        count += each->machines[i] == at;
    return count;
}

/* The least crowded machine that has not been tried, or -1. A stage's workers are all busy at the
 * same time, so above all they keep apart. */
static int best_machine(const search *self, int position, const bool *tried) {
    const demand *each = self->order[position];
    int best = -1;
    double least = INFINITY;
    for (int at = 0; at < self->hosts->count; at++) {
        if (tried[at] || !has_room(self, each, at))
            continue;
        double crowd = 1e6 * own_workers(self, position)[at] +
                       1e3 * (double)self->loads[at].processors + self->guests[at];
        crowd /= fmax(1, (double)self->hosts->machines[at].processors);
        if (crowd < least) {
            least = crowd;
            best = at;
        }
    }
    return best;
}

static bool place_from(search *self, int position, int worker) {
    if (position == self->count)
        return true;
    demand *each = self->order[position];
    if (worker == each->workers)
        return place_from(self, position + 1, 0);
    if (position > self->stuck)
        self->stuck = position;
    SCRATCH(scratch);
    bool *tried = NEW(scratch, bool, self->hosts->count);
    for (int at; self->steps++ < MOST_STEPS && (at = best_machine(self, position, tried)) >= 0;) {
        tried[at] = true;
        each->machines[worker] = at;
        move_in(self, position, at, 1);
        if (place_from(self, position, worker + 1))
            return true;
        move_in(self, position, at, -1);
    }
    return false;
}

static int harder_first(const void *left, const void *right) {
    const demand *a = *(demand *const *)left, *b = *(demand *const *)right;
    if (!a->wish->hosts.count != !b->wish->hosts.count)
        return a->wish->hosts.count ? -1 : 1;
    if (a->wish->bytes != b->wish->bytes)
        return a->wish->bytes > b->wish->bytes ? -1 : 1;
    if (reserved_processors(a) != reserved_processors(b))
        return reserved_processors(a) > reserved_processors(b) ? -1 : 1;
    return a->position != b->position ? a->position - b->position : a->lane - b->lane;
}

static int ascending(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

static const char *size_in_words(arena *memory, int64_t processors, double bytes) {
    text_list sizes = {0};
    if (processors > 0)
        words_add(memory, &sizes,
                  NAMES(text_format(memory, "%s processor%s", text_count(processors).text,
                                    processors == 1 ? "" : "s")));
    if (bytes > 0)
        words_add(memory, &sizes, NAMES(text_format(memory, "%s", text_bytes(bytes).text)));
    return sizes.count ? text_join(memory, sizes.values, " and ") : "room of unknown size";
}

static const char *need_in_words(arena *memory, const demand *each) {
    text_list named = each->wish->hosts;
    return text_format(memory, "%s%s%s%s",
                       each->workers > 1 ? text_format(memory, "%d times ", each->workers) : "",
                       size_in_words(memory, each->threads, each->wish->bytes),
                       named.count ? " on " : "",
                       named.count ? text_join(memory, named.values, " or ") : "");
}

static status refuse_crowd(arena *memory, const search *self, demands wanted) {
    const demand *stuck = self->order[self->stuck];
    const char *text =
        text_format(memory, "the stages must all run at once, and stage '%s' does not fit in %s",
                    stuck->name, self->hosts->title);
    for (const demand *each = wanted.stages; each < wanted.stages + wanted.count; each++)
        if (each == stuck || each->reserves || each->wish->bytes)
            text = text_format(memory, "%s\n  '%s' needs %s", text, each->name,
                               need_in_words(memory, each));
    for (int at = 0; at < self->hosts->count && at < 8; at++) {
        const machine *host = &self->hosts->machines[at];
        text = text_format(memory, "%s\n  %s has %s", text, host->name,
                           size_in_words(memory, host->processors, host->bytes));
    }
    return refuse("%s%s", text, self->hosts->count > 8 ? "\n  ..." : "");
}

static status require_named_hosts(arena *memory, const pool *hosts, const demand *each) {
    text_list known = {0};
    for (int at = 0; at < hosts->count; at++)
        words_add(memory, &known, NAMES(hosts->machines[at].name));
    for (int i = 0; i < each->wish->hosts.count; i++)
        if (pool_position(hosts, each->wish->hosts.values[i]) < 0) {
            error_unknown("host", each->wish->hosts.values[i], known.values);
            return refuse_at(each->wish->host_place, "stage '%s' must run in %s: %s", each->name,
                             hosts->title, text_from(memory, span_of(error_message())));
        }
    return OK;
}

status fit_all(arena *memory, const pool *hosts, demands wanted) {
    SCRATCH(scratch);
    search self = {.hosts = hosts,
                   .order = NEW(scratch, demand *, wanted.count),
                   .count = wanted.count,
                   .loads = NEW(scratch, machine, hosts->count),
                   .own = NEW(scratch, int, (size_t)wanted.count *(size_t)hosts->count),
                   .guests = NEW(scratch, int, hosts->count)};
    for (int i = 0; i < wanted.count; i++) {
        self.order[i] = &wanted.stages[i];
        self.order[i]->machines = NEW(memory, int, wanted.stages[i].workers);
        TRY(require_named_hosts(scratch, hosts, self.order[i]));
        self.steps -= wanted.stages[i].workers;
    }
    qsort((void *)self.order, (size_t)wanted.count, sizeof(demand *), harder_first);
    if (!place_from(&self, 0, 0))
        return refuse_crowd(scratch, &self, wanted);
    for (const demand *each = wanted.stages; each < wanted.stages + wanted.count; each++)
        qsort(each->machines, (size_t)each->workers, sizeof(int), ascending);
    return OK;
}

/* Stages that have one wish, as those that the file does not name, can take each other's room. */
void fit_cover(arena *memory, demands *all, demands other) {
    SCRATCH(scratch);
    bool *taken = NEW(scratch, bool, all->count + other.count);
    for (const demand *each = other.stages; each < other.stages + other.count; each++) {
        int at = 0;
        while (at < all->count && (taken[at] || all->stages[at].wish != each->wish ||
                                   all->stages[at].lane != each->lane))
            at++;
        if (at == all->count) {
            PUSH(memory, all->stages, all->count) = *each;
            all->stages[at].name = text_from(memory, span_of(each->name));
        }
        if (each->workers > all->stages[at].workers)
            all->stages[at].workers = each->workers;
        taken[at] = true;
    }
}

machine fit_load(demands wanted, int position) {
    machine load = {0};
    for (const demand *each = wanted.stages; each < wanted.stages + wanted.count; each++) {
        int workers = workers_on(each, position);
        load.processors += workers * reserved_processors(each);
        load.bytes += workers * each->wish->bytes;
    }
    return load;
}

int64_t fit_threads(const pool *hosts, const demand *placed) {
    int64_t least = INT64_MAX;
    for (int i = 0; i < placed->workers; i++) {
        int at = placed->machines[i];
        int64_t share = hosts->machines[at].processors / workers_on(placed, at);
        if (hosts->machines[at].processors && share < least)
            least = share > 1 ? share : 1;
    }
    return least == INT64_MAX ? 0 : least;
}
