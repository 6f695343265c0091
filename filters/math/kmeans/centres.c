#include "filters/math/kmeans/centres.h"

#include "filters/math/multiply.h"
#include "filters/math/products.h"
#include "filters/math/vector.h"

#include <float.h>
#include <math.h>
#include <sys/param.h>

enum { SWEEP_FROM = 4 }; /* sketches of a whole block are quicker than one in so many of its rows */

status cloud_of(arena *memory, const points *rows, cloud *self) {
    *self = (cloud){.rows = *rows,
                    .all_rows = (int32_t)team_count(rows->holders, rows->rows),
                    .squares = NEW(memory, double, rows->rows),
                    .blocks = (int32_t)(((int64_t)rows->rows + CLOUD_BLOCK - 1) / CLOUD_BLOCK)};
    if (!rows->is_sparse)
        self->sketch = sketch_new(memory, rows->rows, rows->width, SKETCH_ROWS);
#pragma omp parallel for schedule(static)
    for (int32_t row = 0; row < rows->rows; row++) {
        self->squares[row] = points_square(rows, row);
        if (!rows->is_sparse && self->squares[row] <= LONGEST_ROW * LONGEST_ROW)
            sketch_set(&self->sketch, row, matrix_row(&rows->dense, row), rows->width,
                       self->squares[row]);
    }
    int32_t terms = rows->is_sparse ? 0 : rows->width;
    for (int32_t row = 0; row < rows->rows; row++) {
        if (!(self->squares[row] <= LONGEST_ROW * LONGEST_ROW))
            return refuse("vector %d has the length %g, and the most is %g; scale the features",
                          dealt_row(rows->holders, row) + 1, sqrt(self->squares[row]), LONGEST_ROW);
        self->total += self->squares[row];
        if (rows->is_sparse)
            terms = MAX(terms, sparse_length(&rows->sparse, row));
    }
    self->total = team_total(rows->holders, self->total);
    /* Each addition errs by half an epsilon of at most |c|^2 + 2 |x| |c|. */
    self->rounding = (terms + 4.0) * FLT_EPSILON;
    return OK;
}

centres centres_new(arena *memory, const cloud *rows, int32_t k, int32_t most_groups) {
    int32_t width = rows->rows.width;
    int32_t size = ((k - 1) / most_groups / GROUP_STEP + 1) * GROUP_STEP;
    int32_t groups = (k - 1) / size + 1;
    centres self = {.cloud = rows,
                    .places = matrix_new(memory, k, width),
                    .squares = NEW(memory, double, k),
                    .groups = groups,
                    .group_size = size,
                    .panels = NEW(memory, float, (int64_t)groups *size *width),
                    .biases = NEW(memory, float, groups *size)};
    if (!rows->rows.is_sparse)
        self.sketch = sketch_new(memory, k, width, 1);
    for (int32_t beyond = k; beyond < groups * size; beyond++)
        self.biases[beyond] = INFINITY;
    return self;
}

static float *panel_of(const centres *self, int32_t group) {
    return self->panels + (int64_t)group * self->places.width * self->group_size;
}

void centres_moved(centres *self, int32_t centre) {
    points places = points_of_matrix(self->places);
    const float *place = matrix_row(&self->places, centre);
    float *slots = panel_of(self, centre / self->group_size) + centre % self->group_size;
    for (int64_t at = 0; at < places.width; at++)
        slots[at * self->group_size] = -2 * place[at];
    self->squares[centre] = points_square(&places, centre);
    self->biases[centre] = (float)(self->squares[centre] * (1 - self->cloud->rounding));
    if (self->sketch.values)
        sketch_set(&self->sketch, centre, place, places.width, self->squares[centre]);
}

double centres_longest(const centres *self) {
    double longest = 0;
    for (int32_t centre = 0; centre < self->places.rows; centre++)
        longest = MAX(longest, self->squares[centre]);
    return longest;
}

void centres_take_row(centres *self, int32_t centre, int32_t row) {
    const points *rows = &self->cloud->rows;
    int owner = dealt_owner(rows->holders, row);
    float *place = matrix_row(&self->places, centre);
    if (owner == rows->holders.rank)
        points_copy_row(rows, dealt_before(rows->holders, row), place);
    team_broadcast(rows->holders, owner, place, (size_t)rows->width * sizeof(float));
    centres_moved(self, centre);
}

float *floors_new(arena *memory, const centres *from) {
    return NEW(memory, float, (int64_t)FLOOR_ROWS * from->group_size);
}

void floors_find(float *scores, const centres *from, int32_t group, const int32_t *rows,
                 int32_t count) {
    const points *all = &from->cloud->rows;
    int32_t size = from->group_size;
    const float *panel = panel_of(from, group);
    const float *biases = from->biases + (int64_t)group * size;
    if (!all->is_sparse) {
        multiply((multiplication){.rows = count,
                                  .depth = all->width,
                                  .width = size,
                                  .left = strided_rows(all->dense.values, all->width),
                                  .listed = rows,
                                  .right = strided_rows(panel, size),
                                  .out = scores,
                                  .bias = biases});
        return;
    }
    for (int32_t at = 0; at < count; at++, scores += size) {
        for (int32_t slot = 0; slot < size; slot += STRIP)
            sparse_row_times_strip(&all->sparse, rows[at], panel + slot, size,
                                   MIN(STRIP, size - slot), scores + slot);
        for (int32_t slot = 0; slot < size; slot++)
            scores[slot] += biases[slot];
    }
}

typedef int32_t lane_bits __attribute__((vector_size(sizeof(lanes))));

INLINE void keep_lower(lanes *self, const lanes *other) {
    lane_bits lower = *other < *self;
    *self = (lanes)((lower & (lane_bits)*other) | (~lower & (lane_bits)*self));
}

INLINE void floors_least_body(const float *scores, int32_t group_size, int32_t count,
                              float *least) {
    for (int64_t at = 0; at < count; at++, scores += group_size) {
        lanes low = LANES_AT(scores);
        for (int32_t slot = LANES; slot < group_size; slot += LANES)
            keep_lower(&low, &LANES_AT(scores + slot));
        lanes turned = __builtin_shufflevector(low, low, 4, 5, 6, 7, 0, 1, 2, 3);
        keep_lower(&low, &turned);
        turned = __builtin_shufflevector(low, low, 2, 3, 0, 1, 6, 7, 4, 5);
        keep_lower(&low, &turned);
        least[at] = low[0] < low[1] ? low[0] : low[1];
    }
}
KERNEL(void, floors_least, (const float *scores, int32_t group_size, int32_t count, float *least),
       (scores, group_size, count, least))

/* The greater of `farthest` and the rows' squared distances to a group's centres. */
static double farthest_in_group(const centres *self, float *room, int32_t group,
                                const int32_t *rows, int32_t count, double farthest) {
    int32_t first = group * self->group_size;
    int32_t size = MIN(self->group_size, self->places.rows - first);
    double longest = 0;
    for (int32_t slot = 0; slot < size; slot++)
        longest = MAX(longest, self->squares[first + slot]);
    floors_find(room, self, group, rows, count);
    for (int64_t at = 0; at < count; at++) {
        float bar = (float)(farthest - floors_ceiling(self->cloud, rows[at], longest));
        const float *scores = room + at * self->group_size;
        int hopeful = 0;
        for (int32_t slot = 0; slot < size; slot++)
            hopeful |= scores[slot] >= bar;
        for (int32_t slot = 0; hopeful && slot < size; slot++)
            if (scores[slot] >= bar)
                farthest = fmax(farthest, centres_distance(self, rows[at], first + slot));
    }
    return farthest;
}

/* The same for a tile of dense rows and all the centres, by their sketches. */
static double farthest_in_tile(const centres *self, int32_t first, double longest,
                               double farthest) {
    const cloud *all = self->cloud;
    int32_t rows = MIN(SKETCH_ROWS, all->rows.rows - first);
    float floors[SKETCH_CENTRES][SKETCH_ROWS];
    for (int32_t centre = 0; centre < self->places.rows; centre += SKETCH_CENTRES) {
        int32_t count = MIN(SKETCH_CENTRES, self->places.rows - centre);
        sketch_floors(&all->sketch, first, &self->sketch, centre, count, floors[0]);
        for (int32_t slot = 0; slot < rows; slot++) {
            double bar = farthest * (1 - all->rounding) -
                         sketch_slack(&all->sketch, first + slot, (float)longest);
            for (int32_t at = 0; at < count; at++)
                if (floors[at][slot] >= bar)
                    farthest = fmax(farthest, centres_distance(self, first + slot, centre + at));
        }
    }
    return farthest;
}

double centres_farthest(const centres *self) {
    const cloud *all = self->cloud;
    double longest = centres_longest(self);
    double reach = sqrt(longest);
    double farthest = 0;
#pragma omp parallel reduction(max : farthest)
    {
        SCRATCH(scratch);
        float *room = floors_new(scratch, self);
#pragma omp for schedule(dynamic)
        for (int32_t block = 0; block < all->blocks; block++) {
            /* No centre is further from x than |x| + reach. */
            double shortest = sqrt(fmax(farthest, 0) / (1 + all->rounding)) - reach;
            int32_t rows[CLOUD_BLOCK];
            int32_t count = 0;
            for (int32_t at = 0; at < cloud_block_rows(all, block); at++) {
                rows[count] = block * CLOUD_BLOCK + at;
                count += all->squares[rows[count]] >= shortest * fabs(shortest);
            }
            if (self->sketch.values && count > CLOUD_BLOCK / SWEEP_FROM) {
                for (int32_t at = 0; at < cloud_block_rows(all, block); at += SKETCH_ROWS)
                    farthest = farthest_in_tile(self, block * CLOUD_BLOCK + at, longest, farthest);
                continue;
            }
            for (int32_t group = 0; group < self->groups; group++)
                for (int32_t at = 0; at < count; at += FLOOR_ROWS)
                    farthest = farthest_in_group(self, room, group, rows + at,
                                                 MIN(FLOOR_ROWS, count - at), farthest);
        }
    }
    team_most(all->rows.holders, ELEMENT_F64, &farthest, 1);
    return farthest;
}
