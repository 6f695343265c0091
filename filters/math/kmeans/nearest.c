#include "filters/math/kmeans/nearest.h"

#include "filters/math/vector.h"

#include <math.h>
#include <sys/param.h>

/* Covers the rounding of the bounds themselves. */
#define CAUTION 1.0001F

enum { AHEAD = 6 }; /* rows to prefetch */

/* One block of rows, numbered from its first. */
typedef struct {
    const centres *centres;
    int32_t first;
    int32_t rows;
    int32_t *labels;
    float *ceilings;
    float *floors;               /* [groups, CLOUD_BLOCK] */
    int32_t before[CLOUD_BLOCK]; /* the labels that it began with */
    int32_t doubted;
    int32_t doubts[CLOUD_BLOCK];   /* [doubted]: the rows whose bounds cross */
    double distances[CLOUD_BLOCK]; /* of those rows: squared, to their own centres */
    int32_t listed[CLOUD_BLOCK];   /* scratch */
} block;

int32_t nearest_groups(const points *rows, int32_t k) {
    enum { ALWAYS_AFFORDED = 4, MOST = 64, NARROW = 16 };
    int64_t held =
        rows->is_sparse ? 2 * sparse_entries(&rows->sparse) / MAX(rows->rows, 1) : rows->width;
    /* Small groups save products, and large ones the keeping of floors. */
    int32_t size = rows->is_sparse || rows->width < NARROW ? 64 : 32;
    int32_t wanted = (k - 1) / size + 1;
    return (int32_t)MIN(MIN(wanted, MOST), MAX(held / 4, ALWAYS_AFFORDED));
}

nearest nearest_new(arena *memory, const centres *from) {
    const cloud *all = from->cloud;
    return (nearest){from,
                     NEW(memory, int32_t, all->rows.rows),
                     NEW(memory, float, all->rows.rows),
                     NEW(memory, float, (int64_t)all->blocks * from->groups * CLOUD_BLOCK),
                     NEW(memory, mover, all->rows.rows),
                     NEW(memory, int32_t, all->blocks)};
}

static float *block_floors(const nearest *self, int32_t number) {
    return self->floors + (int64_t)number * self->centres->groups * CLOUD_BLOCK;
}

void nearest_overrule(nearest *self, int32_t row, int32_t label) {
    int32_t number = row / CLOUD_BLOCK;
    self->movers[number * CLOUD_BLOCK + self->mover_counts[number]++] =
        (mover){row, self->labels[row]};
    self->labels[row] = label;
    for (int32_t group = 0; group < self->centres->groups; group++)
        block_floors(self, number)[group * CLOUD_BLOCK + row % CLOUD_BLOCK] = 0;
}

static float root(double square) {
    return (float)sqrt(MAX(square, 0));
}

/* Gives for how many pairs of row and group the bounds now cross. */
INLINE int64_t block_loosen_body(block *self, const float *drifts, const float *group_drifts) {
    int32_t rows = self->rows;
    float *restrict ceilings = self->ceilings;
    const int32_t *labels = self->labels;
#pragma omp simd
    for (int32_t row = 0; row < rows; row++)
        ceilings[row] += drifts[labels[row]] * CAUTION;
    int64_t crossed = 0;
    for (int64_t group = 0; group < self->centres->groups; group++) {
        float *restrict under = self->floors + group * CLOUD_BLOCK;
        float drift = group_drifts[group] * CAUTION;
        int32_t count = 0;
        for (int32_t row = 0; row < rows; row++) {
            under[row] -= drift;
            count += under[row] <= ceilings[row];
        }
        crossed += count;
    }
    return crossed;
}
KERNEL(int64_t, block_loosen, (block * self, const float *drifts, const float *group_drifts),
       (self, drifts, group_drifts))

/* Guesses the labels of a tile's rows, and renews all their bounds, from the sketches. */
INLINE void block_sweep_body(block *self, int32_t start, float longest) {
    const centres *from = self->centres;
    const sketch rows = from->cloud->sketch;
    int32_t first = self->first + start;
    two_least best = {0};
    for (int32_t group = 0; group < from->groups; group++) {
        int32_t centre = group * from->group_size;
        two_least found;
        sketch_two_least(&rows, first, &from->sketch, centre,
                         MIN(from->group_size, from->places.rows - centre), &found);
        float *under = self->floors + (int64_t)group * CLOUD_BLOCK + start;
        if (group == 0)
            best = found;
#pragma omp simd
        for (int32_t slot = 0; slot < SKETCH_ROWS; slot++) {
            under[slot] = sqrtf(fabsf(found.least[slot])) * (float)(found.least[slot] > 0);
            if (found.least[slot] < best.least[slot]) {
                best.least[slot] = found.least[slot];
                best.second[slot] = found.second[slot];
                best.centre[slot] = found.centre[slot];
            }
        }
    }
#pragma omp simd
    for (int32_t slot = 0; slot < SKETCH_ROWS; slot++) {
        best.least[slot] =
            sqrtf(best.least[slot] + sketch_slack(&rows, first + slot, longest)) * CAUTION;
        best.second[slot] = sqrtf(fabsf(best.second[slot])) * (float)(best.second[slot] > 0);
    }
    size_t count = (size_t)MIN(SKETCH_ROWS, self->rows - start);
    memcpy(self->labels + start, best.centre, count * sizeof(int32_t));
    memcpy(self->ceilings + start, best.least, count * sizeof(float));
    if (from->groups == 1)
        memcpy(self->floors + start, best.second, sizeof best.second);
    for (int32_t slot = 0; slot < SKETCH_ROWS && from->groups > 1; slot++)
        self->floors[best.centre[slot] / from->group_size * CLOUD_BLOCK + start + slot] =
            best.second[slot];
}
KERNEL(void, block_sweep, (block * self, int32_t start, float longest), (self, start, longest))

/* Lists the position of each 1 among marks [CLOUD_BLOCK], and gives how many. */
INLINE int32_t list_marked(const uint8_t *marks, int32_t *listed) {
    enum { WORD = sizeof(uint64_t) };
    int32_t count = 0;
    for (int32_t at = 0; at < CLOUD_BLOCK; at += WORD) {
        uint64_t some;
        memcpy(&some, marks + at, WORD);
        for (; some; some &= some - 1)
            listed[count++] = at + __builtin_ctzll(some) / WORD;
    }
    return count;
}

INLINE int32_t block_movers_body(block *self, mover *movers) {
    uint8_t changed[CLOUD_BLOCK] = {0};
    for (int32_t row = 0, rows = self->rows; row < rows; row++)
        changed[row] = self->labels[row] != self->before[row];
    int32_t count = list_marked(changed, self->listed);
    for (int32_t at = 0; at < count; at++)
        movers[at] = (mover){self->first + self->listed[at], self->before[self->listed[at]]};
    return count;
}
KERNEL(int32_t, block_movers, (block * self, mover *movers), (self, movers))

INLINE void block_doubt_body(block *self) {
    uint8_t crossed[CLOUD_BLOCK] = {0};
    int32_t rows = self->rows;
    for (int64_t group = 0; group < self->centres->groups; group++)
        for (int32_t row = 0; row < rows; row++)
            crossed[row] |= self->floors[group * CLOUD_BLOCK + row] <= self->ceilings[row];
    self->doubted = list_marked(crossed, self->doubts);
}
KERNEL(void, block_doubt, (block * self), (self))

/* A sweep measures everything, but several times as quickly as picking rows out does. With several
 * groups, tightening the ceilings would spare some of the crossings. */
static bool worth_sweeping(const block *self, int64_t crossed) {
    int64_t groups = self->centres->groups;
    return self->centres->sketch.values && crossed * (groups > 1 ? 2 : 6) > groups * self->rows;
}

static void tighten(block *self) {
    for (int32_t at = 0; at < self->doubted; at++) {
        int32_t row = self->doubts[at];
        if (at + AHEAD < self->doubted)
            points_prefetch(&self->centres->cloud->rows, self->first + self->doubts[at + AHEAD]);
        self->distances[row] =
            centres_distance(self->centres, self->first + row, self->labels[row]);
    }
    for (int32_t at = 0; at < self->doubted; at++)
        self->ceilings[self->doubts[at]] = root(self->distances[self->doubts[at]]) * CAUTION;
}

/* Measures the centres of a group that may be nearer than the row's own, the likeliest first.
 * Gives a floor under the squared distances to all of the group but the row's new centre. */
static double contest(block *self, int32_t row, int32_t group, float *scores, float least) {
    int32_t size = self->centres->group_size;
    double base = floors_base(self->centres->cloud, self->first + row);
    double beaten = INFINITY;
    while (base + least <= self->distances[row] * CAUTION) {
        int32_t slot = 0;
        for (int32_t each = 0; each < size; each++)
            slot = MAX(slot, scores[each] == least ? each : 0);
        scores[slot] = INFINITY;
        int32_t loser = group * size + slot;
        double lost_at = centres_distance(self->centres, self->first + row, loser);
        if (lost_at < self->distances[row] ||
            (lost_at == self->distances[row] && loser < self->labels[row])) {
            int32_t winner = loser;
            double won_at = lost_at;
            loser = self->labels[row];
            lost_at = self->distances[row];
            self->labels[row] = winner;
            self->distances[row] = won_at;
            self->ceilings[row] = root(won_at) * CAUTION;
        }
        float *under = &self->floors[loser / size * CLOUD_BLOCK + row];
        *under = MIN(*under, root(lost_at));
        if (loser / size == group)
            beaten = MIN(beaten, lost_at);
        floors_least(scores, size, 1, &least);
    }
    return MIN(beaten, base + least);
}

/* Takes each row's own centre out of its scores. Where there is just one group, that score gives
 * the ceiling, and so spares most rows a direct measurement. */
static void set_own_aside(block *self, float *scores, int32_t group, const int32_t *rows,
                          int32_t count) {
    const centres *from = self->centres;
    const cloud all = *from->cloud;
    int32_t size = from->group_size;
    for (int32_t at = 0; at < count; at++, scores += size) {
        int32_t row = rows[at] - self->first;
        uint32_t own = (uint32_t)(self->labels[row] - group * size);
        if (from->groups == 1)
            self->ceilings[row] =
                root(scores[own] + floors_ceiling(&all, rows[at], from->squares[own])) * CAUTION;
        float spare;
        *(own < (uint32_t)size ? &scores[own] : &spare) = INFINITY;
    }
}

/* rows: [count], as the cloud numbers them */
static void measure(block *self, float *scores, int32_t group, const int32_t *rows, int32_t count) {
    const centres *from = self->centres;
    const cloud all = *from->cloud;
    float *under = self->floors + (int64_t)group * CLOUD_BLOCK;
    float least[FLOOR_ROWS];
    floors_find(scores, from, group, rows, count);
    set_own_aside(self, scores, group, rows, count);
    floors_least(scores, from->group_size, count, least);
    int32_t open[FLOOR_ROWS] = {0};
    int32_t opened = 0;
    for (int32_t at = 0; at < count; at++) {
        int32_t row = rows[at] - self->first;
        under[row] = root(floors_base(&all, rows[at]) + least[at]);
        open[opened] = at;
        opened += under[row] <= self->ceilings[row];
    }
    for (int32_t each = 0; each < opened; each++) {
        int64_t at = open[each];
        int32_t row = rows[at] - self->first;
        if (from->groups == 1)
            self->distances[row] = centres_distance(from, rows[at], self->labels[row]);
        under[row] = root(contest(self, row, group, scores + at * from->group_size, least[at]));
    }
}

static void search(block *self, float *room, int32_t group) {
    const float *under = self->floors + (int64_t)group * CLOUD_BLOCK;
    int32_t *rows = self->listed;
    int32_t count = 0;
    for (int32_t at = 0; at < self->doubted; at++) {
        int32_t row = self->doubts[at];
        rows[count] = self->first + row;
        count += under[row] <= self->ceilings[row];
    }
    for (int32_t at = 0; at < count; at += FLOOR_ROWS)
        measure(self, room, group, rows + at, MIN(FLOOR_ROWS, count - at));
}

/* They are zeros already, but a fresh page that is read before it is written faults twice, and the
 * second fault interrupts every thread. */
static void block_touch(block *self) {
    memset(self->labels, 0, (size_t)self->rows * sizeof(int32_t));
    memset(self->ceilings, 0, (size_t)self->rows * sizeof(float));
    memset(self->floors, 0, (size_t)self->centres->groups * CLOUD_BLOCK * sizeof(float));
}

void nearest_update(nearest *self, const float *drifts) {
    const centres *from = self->centres;
    SCRATCH(shared);
    float *group_drifts = NEW(shared, float, from->groups);
    for (int32_t centre = 0; centre < from->places.rows; centre++) {
        float *most = &group_drifts[centre / from->group_size];
        *most = MAX(*most, drifts[centre]);
    }
    float longest = (float)centres_longest(from);
#pragma omp parallel
    {
        SCRATCH(scratch);
        float *room = floors_new(scratch, from);
        block *work = NEW(scratch, block, 1);
        work->centres = from;
        memset(work->before, -1, sizeof work->before);
#pragma omp for schedule(guided, 2)
        for (int32_t number = 0; number < from->cloud->blocks; number++) {
            work->first = number * CLOUD_BLOCK;
            work->rows = cloud_block_rows(from->cloud, number);
            work->labels = self->labels + work->first;
            work->ceilings = self->ceilings + work->first;
            work->floors = block_floors(self, number);
            if (self->labelled)
                memcpy(work->before, work->labels, (size_t)work->rows * sizeof(int32_t));
            else
                block_touch(work);
            if (worth_sweeping(work, block_loosen(work, drifts, group_drifts)))
                for (int32_t start = 0; start < work->rows; start += SKETCH_ROWS)
                    block_sweep(work, start, longest);
            block_doubt(work);
            if (from->groups > 1)
                tighten(work);
            for (int32_t group = 0; group < from->groups; group++)
                search(work, room, group);
            self->mover_counts[number] = block_movers(work, self->movers + work->first);
        }
    }
    self->labelled = true;
}
