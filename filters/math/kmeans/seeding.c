/* Where k-means starts; declared in kmeans.h. */

#include "filters/math/kmeans/kmeans.h"
#include "filters/math/random.h"

#include <math.h>
#include <sys/param.h>

enum { MOST_TRIALS = GROUP_STEP, AHEAD = 6 };

typedef struct {
    const cloud *cloud;
    centres trials;  /* the rows that may become the next centre */
    double *closest; /* [rows]: the squared distance to the nearest centre */
    uint16_t *won;   /* [rows]: a bit for each trial that may be nearer still */
    int32_t all_blocks;
    double *masses; /* [all_blocks]: the sums of `closest`, for the blocks of all holders */
    double *gains;  /* [blocks, MOST_TRIALS]: what each trial would take off a block's mass */
} seeding;

void seed_at_random(centres *self, uint64_t seed) {
    permutation order = permutation_new(seed, (uint64_t)self->cloud->all_rows);
    for (int32_t centre = 0; centre < self->places.rows; centre++)
        centres_take_row(self, centre, (int32_t)permutation_at(&order, (uint64_t)centre));
}

/* The position where the weights' running sum passes `*share` of their total, which becomes the
 * share of that one weight that was passed. */
static int32_t locate(const double *weights, int32_t count, double *share) {
    double left = 0;
    for (int32_t at = 0; at < count; at++)
        left += weights[at];
    left *= *share;
    int32_t at = 0;
    for (; at < count - 1 && left >= weights[at]; at++)
        left -= weights[at];
    *share = weights[at] > 0 ? left / weights[at] : 0;
    return at;
}

static int32_t draw_row(const seeding *self, generator *draws) {
    double share = random_uniform(draws);
    team holders = self->cloud->rows.holders;
    int32_t row = locate(self->masses, self->all_blocks, &share) * CLOUD_BLOCK;
    int owner = dealt_owner(holders, row);
    int32_t first = dealt_before(holders, row);
    if (owner == holders.rank)
        row += locate(self->closest + first, cloud_block_rows(self->cloud, first / CLOUD_BLOCK),
                      &share);
    team_broadcast(holders, owner, &row, sizeof row);
    return row;
}

static void try_rows(seeding *self, float *room, int32_t first, int32_t count, double *gains) {
    float least[FLOOR_ROWS];
    int32_t rows[FLOOR_ROWS] = {0};
    for (int32_t at = 0; at < count; at++) {
        rows[at] = first + at;
        self->won[first + at] = 0;
    }
    floors_find(room, &self->trials, 0, rows, count);
    floors_least(room, MOST_TRIALS, count, least);
    for (int32_t at = 0; at < count; at++) {
        int32_t row = rows[at];
        double bar = self->closest[row] - floors_base(self->cloud, row);
        if (least[at] >= bar)
            continue;
        unsigned hopeful = 0;
        for (int trial = 0; trial < self->trials.places.rows; trial++)
            hopeful |= (unsigned)(room[at * MOST_TRIALS + trial] < bar) << trial;
        for (; hopeful; hopeful &= hopeful - 1) {
            int trial = __builtin_ctz(hopeful);
            double gain = self->closest[row] - centres_distance(&self->trials, row, trial);
            gains[trial] += MAX(gain, 0);
            self->won[row] |= (uint16_t)((gain > 0) << trial);
        }
    }
}

/* As try_rows for a tile of dense rows. A floor stands for its distance where it is close to it. */
static void try_tile(seeding *self, int32_t first, double *gains) {
    const sketch *rows = &self->cloud->sketch;
    int32_t count = MIN(SKETCH_ROWS, self->cloud->rows.rows - first);
    int trials = self->trials.places.rows;
    float floors[MOST_TRIALS][SKETCH_ROWS];
    sketch_floors(rows, first, &self->trials.sketch, 0, trials, floors[0]);
    float longest = (float)centres_longest(&self->trials);
    float bars[SKETCH_ROWS];
    int32_t won[SKETCH_ROWS] = {0};
    for (int32_t slot = 0; slot < SKETCH_ROWS; slot++)
        bars[slot] = slot < count ? (float)self->closest[first + slot] : -INFINITY;
    for (int trial = 0; trial < trials; trial++)
        for (int32_t slot = 0; slot < SKETCH_ROWS; slot++)
            won[slot] |= (floors[trial][slot] <= bars[slot]) << trial;
    int32_t open[SKETCH_ROWS];
    int32_t opened = 0;
    for (int32_t slot = 0; slot < count; slot++) {
        self->won[first + slot] = (uint16_t)won[slot];
        open[opened] = slot;
        opened += won[slot] != 0;
    }
    for (int32_t at = 0; at < opened; at++) {
        int32_t slot = open[at];
        int32_t row = first + slot;
        bool close = sketch_slack(rows, row, longest) < bars[slot] / 100;
        for (unsigned hopeful = (unsigned)won[slot]; hopeful; hopeful &= hopeful - 1) {
            int trial = __builtin_ctz(hopeful);
            double distance =
                close ? floors[trial][slot] : centres_distance(&self->trials, row, trial);
            gains[trial] += MAX(self->closest[row] - distance, 0);
        }
    }
}

static void try_block(seeding *self, float *room, int32_t block) {
    double gains[MOST_TRIALS] = {0};
    int32_t first = block * CLOUD_BLOCK;
    int32_t end = first + cloud_block_rows(self->cloud, block);
    if (self->cloud->rows.is_sparse)
        for (int32_t row = first; row < end; row += FLOOR_ROWS)
            try_rows(self, room, row, MIN(FLOOR_ROWS, end - row), gains);
    else
        for (int32_t row = first; row < end; row += SKETCH_ROWS)
            try_tile(self, row, gains);
    memcpy(self->gains + (int64_t)block * MOST_TRIALS, gains, sizeof gains);
}

/* The trial that lowers the inertia most. */
static int best_trial(seeding *self) {
    int trials = self->trials.places.rows;
#pragma omp parallel
    {
        SCRATCH(scratch);
        float *room = floors_new(scratch, &self->trials);
#pragma omp for schedule(guided, 2)
        for (int32_t block = 0; block < self->cloud->blocks; block++)
            try_block(self, room, block);
    }
    double totals[MOST_TRIALS] = {0};
    for (int trial = 0; trial < trials; trial++)
        for (int64_t block = 0; block < self->cloud->blocks; block++)
            totals[trial] += self->gains[block * MOST_TRIALS + trial];
    team_sum(self->cloud->rows.holders, ELEMENT_F64, totals, trials);
    int best = 0;
    for (int trial = 0; trial < trials; trial++)
        best = totals[trial] > totals[best] ? trial : best;
    return best;
}

/* Makes a trial the next centre. The first takes every row. */
static void adopt(seeding *self, int trial, int32_t centre) {
    team holders = self->cloud->rows.holders;
    memset(self->masses, 0, (size_t)self->all_blocks * sizeof(double));
#pragma omp parallel for schedule(guided, 2)
    for (int32_t block = 0; block < self->cloud->blocks; block++) {
        int32_t first = block * CLOUD_BLOCK;
        int32_t end = first + cloud_block_rows(self->cloud, block);
        int32_t won[CLOUD_BLOCK];
        int32_t count = 0;
        for (int32_t row = first; row < end; row++) {
            won[count] = row;
            count += centre == 0 || (self->won[row] >> trial & 1);
        }
        for (int32_t at = 0; at < count; at++) {
            if (at + AHEAD < count)
                points_prefetch(&self->cloud->rows, won[at + AHEAD]);
            double distance = centres_distance(&self->trials, won[at], trial);
            self->closest[won[at]] = centre ? MIN(distance, self->closest[won[at]]) : distance;
        }
        double mass = 0;
        for (int32_t row = first; row < end; row++)
            mass += self->closest[row];
        self->masses[dealt_row(holders, first) / CLOUD_BLOCK] = mass;
    }
    team_sum(holders, ELEMENT_F64, self->masses, self->all_blocks);
}

void seed_far_apart(centres *self, uint64_t seed) {
    SCRATCH(scratch);
    const cloud *all = self->cloud;
    int32_t k = self->places.rows;
    int trials = MIN(2 + (int)log(k), MOST_TRIALS);
    int32_t all_blocks = (int32_t)howmany((int64_t)all->all_rows, CLOUD_BLOCK);
    seeding work = {.cloud = all,
                    .trials = centres_new(scratch, all, trials, 1),
                    .closest = NEW(scratch, double, all->rows.rows),
                    .won = NEW(scratch, uint16_t, all->rows.rows),
                    .all_blocks = all_blocks,
                    .masses = NEW(scratch, double, all_blocks),
                    .gains = NEW(scratch, double, (int64_t)all->blocks *MOST_TRIALS)};
    generator draws = random_stream(seed, 0);
    for (int32_t centre = 0; centre < k; centre++) {
        int32_t drawn[MOST_TRIALS] = {0};
        for (int trial = 0; trial < (centre ? trials : 1); trial++) {
            drawn[trial] = centre ? draw_row(&work, &draws)
                                  : (int32_t)random_below(&draws, (uint64_t)all->all_rows);
            centres_take_row(&work.trials, trial, drawn[trial]);
        }
        int best = centre ? best_trial(&work) : 0;
        adopt(&work, best, centre);
        centres_take_row(self, centre, drawn[best]);
    }
}
