/* A round has two halves. The first reads rows, and leaves sums that add up over any division of
 * them. The second moves the centres, and reads nothing but those sums. */

#include "filters/math/kmeans/kmeans.h"

#include "filters/math/kmeans/nearest.h"

#include <math.h>
#include <omp.h>

/* Rounds beyond the last that may go to filling empty clusters. */
enum { MOST_REPAIRS = 100 };

typedef struct {
    double *sums;     /* [k, width] */
    int64_t *sizes;   /* [k] */
    int64_t *changes; /* [k]: rows that came or went since the centres last moved */
} tally;

/* Some rows, and what they add to the clusters. */
typedef struct {
    const cloud *cloud;
    nearest nearest;
    tally tally;
    tally total; /* of all holders' shares; for one, the same arrays */
} share;

static tally tally_new(arena *memory, int64_t k, int32_t width) {
    return (tally){NEW(memory, double, k *width), NEW(memory, int64_t, k), NEW(memory, int64_t, k)};
}

static share share_new(arena *memory, const centres *from) {
    const points *rows = &from->cloud->rows;
    int64_t k = from->places.rows;
    share self = {from->cloud, nearest_new(memory, from), tally_new(memory, k, rows->width)};
    self.total = rows->holders.followers ? tally_new(memory, k, rows->width) : self.tally;
    return self;
}

/* One thread's part of a tally. It counts apart, since the clusters' counts share cache lines. */
typedef struct {
    int32_t first; /* cluster */
    int32_t end;
    int64_t *gains; /* [end - first] */
    int64_t *losses;
} ledger;

static int within(int32_t cluster, const ledger *own) {
    return (cluster >= own->first) & (cluster < own->end);
}

static void count_run(share *self, const mover *movers, int32_t count, ledger *own) {
    enum { AHEAD = 8 };
    const points *rows = &self->cloud->rows;
    for (int32_t at = 0; at < count; at++) {
        if (at + AHEAD < count)
            points_prefetch(rows, movers[at + AHEAD].row);
        int32_t row = movers[at].row;
        int32_t from = movers[at].before;
        int32_t to = self->nearest.labels[row];
        if (within(from, own)) {
            points_add_row(rows, row, -1, self->tally.sums + (int64_t)from * rows->width);
            own->losses[from - own->first]++;
        }
        if (within(to, own)) {
            points_add_row(rows, row, 1, self->tally.sums + (int64_t)to * rows->width);
            own->gains[to - own->first]++;
        }
    }
}

/* Adds and takes away the movers of the clusters first .. end), in the order of the rows. */
static void count_movers(share *self, int32_t first, int32_t end) {
    SCRATCH(scratch);
    const nearest *found = &self->nearest;
    ledger own = {first, end, NEW(scratch, int64_t, end - first),
                  NEW(scratch, int64_t, end - first)};
    mover run[2 * CLOUD_BLOCK];
    int32_t count = 0;
    for (int32_t block = 0; block < self->cloud->blocks; block++) {
        for (int32_t at = 0; at < found->mover_counts[block]; at++) {
            mover each = run[count] = found->movers[block * CLOUD_BLOCK + at];
            count += within(each.before, &own) | within(found->labels[each.row], &own);
        }
        if (count >= CLOUD_BLOCK || block + 1 == self->cloud->blocks) {
            count_run(self, run, count, &own);
            count = 0;
        }
    }
    for (int32_t at = 0; at < end - first; at++) {
        self->tally.sizes[first + at] += own.gains[at] - own.losses[at];
        self->tally.changes[first + at] += own.gains[at] + own.losses[at];
    }
}

static void add_up_shares(share *self, int64_t k) {
    const points *rows = &self->cloud->rows;
    if (!rows->holders.followers)
        return;
    memcpy(self->total.sums, self->tally.sums, (size_t)(k * rows->width) * sizeof(double));
    memcpy(self->total.sizes, self->tally.sizes, (size_t)k * sizeof(int64_t));
    memcpy(self->total.changes, self->tally.changes, (size_t)k * sizeof(int64_t));
    team_sum(rows->holders, ELEMENT_F64, self->total.sums, k * rows->width);
    team_sum(rows->holders, ELEMENT_I64, self->total.sizes, k);
    team_sum(rows->holders, ELEMENT_I64, self->total.changes, k);
}

/* Brings the sums up to date with the labels, and gives how many rows changed cluster. */
static int64_t share_count(share *self, int32_t k) {
#pragma omp parallel
    {
        int64_t thread = omp_get_thread_num();
        int threads = omp_get_num_threads();
        count_movers(self, (int32_t)(k * thread / threads), (int32_t)(k * (thread + 1) / threads));
    }
    int64_t movers = 0;
    for (int32_t block = 0; block < self->cloud->blocks; block++) {
        movers += self->nearest.mover_counts[block];
        self->nearest.mover_counts[block] = 0;
    }
    add_up_shares(self, k);
    return team_count(self->cloud->rows.holders, movers);
}

/* [rows]: the squared distance from each to its centre. */
static double *share_distances(arena *memory, const share *self) {
    double *distances = NEW(memory, double, self->cloud->rows.rows);
#pragma omp parallel for schedule(guided, CLOUD_BLOCK)
    for (int32_t row = 0; row < self->cloud->rows.rows; row++)
        distances[row] = centres_distance(self->nearest.centres, row, self->nearest.labels[row]);
    return distances;
}

typedef struct {
    double distance; /* -1 for no row */
    uint64_t hash;
    int32_t row; /* among those of all holders */
} outlier;

/* The first of the rows that are furthest from their centres, and not alone there. */
static outlier find_outlier(const share *self, const double *distances) {
    SCRATCH(scratch);
    const points *rows = &self->cloud->rows;
    int32_t taken = -1;
    for (int32_t row = 0; row < rows->rows; row++)
        if (self->total.sizes[self->nearest.labels[row]] > 1 &&
            (taken < 0 || distances[row] > distances[taken]))
            taken = row;
    outlier best = {-1};
    if (taken >= 0)
        best =
            (outlier){distances[taken], points_hash(rows, taken), dealt_row(rows->holders, taken)};
    team_items all = team_gather(rows->holders, scratch, EVERY_RANK, &best, 1, sizeof best);
    for (const outlier *each = all.items; each < (const outlier *)all.items + all.count; each++)
        if (each->distance > best.distance ||
            (each->distance == best.distance && each->row < best.row))
            best = *each;
    return best;
}

/* Each empty cluster takes such a row, though not a copy of one just taken. */
static void fill_empty(share *self, int32_t k) {
    SCRATCH(scratch);
    const points *rows = &self->cloud->rows;
    double *distances = share_distances(scratch, self);
    for (int32_t empty = 0; empty < k; empty++) {
        if (self->total.sizes[empty])
            continue;
        outlier taken = find_outlier(self, distances);
        for (int32_t row = 0; row < rows->rows; row++)
            if (distances[row] == taken.distance && points_hash(rows, row) == taken.hash)
                distances[row] = 0;
        if (dealt_owner(rows->holders, taken.row) == rows->holders.rank)
            nearest_overrule(&self->nearest, dealt_before(rows->holders, taken.row), empty);
        share_count(self, k);
    }
}

static bool any_empty(const tally *self, int32_t k) {
    for (int32_t cluster = 0; cluster < k; cluster++)
        if (self->sizes[cluster] == 0)
            return true;
    return false;
}

/* Of the centres' moves. */
typedef struct {
    float *drifts;     /* [k] */
    double *explained; /* [k]: size |mean|^2, which the cluster takes off the rows' squares */
} motion;

static void move_centre(centres *self, const tally *total, int32_t cluster, motion *moves) {
    float *place = matrix_row(&self->places, cluster);
    const double *sums = total->sums + (int64_t)cluster * self->places.width;
    double size = (double)total->sizes[cluster];
    double drift = 0;
    double square = 0;
#pragma omp simd reduction(+ : drift, square)
    for (int32_t at = 0; at < self->places.width; at++) {
        float mean = (float)(sums[at] / size);
        drift += ((double)mean - place[at]) * ((double)mean - place[at]);
        square += sums[at] * sums[at];
        place[at] = mean;
    }
    moves->drifts[cluster] = (float)sqrt(drift);
    moves->explained[cluster] = square / size;
    centres_moved(self, cluster);
}

static void move_centres(centres *self, const tally *total, motion *moves) {
    /* A step's centres share cache lines in their panel. */
#pragma omp parallel for schedule(dynamic, GROUP_STEP) if (self->places.rows > GROUP_STEP)
    for (int32_t cluster = 0; cluster < self->places.rows; cluster++) {
        moves->drifts[cluster] = 0;
        if (total->changes[cluster])
            move_centre(self, total, cluster, moves);
    }
}

static double mean_variance(const cloud *all, const tally *total, int32_t k) {
    SCRATCH(scratch);
    int32_t width = all->rows.width;
    double *sums = NEW(scratch, double, width);
    for (int64_t cluster = 0; cluster < k; cluster++)
        for (int32_t at = 0; at < width; at++)
            sums[at] += total->sums[cluster * width + at];
    double scatter = all->total;
    for (int32_t at = 0; at < width; at++)
        scatter -= sums[at] * sums[at] / all->all_rows;
    return fmax(scatter, 0) / all->all_rows / width;
}

status kmeans_run(arena *memory, centres *self, int64_t most_rounds, double tolerance,
                  clustering *found) {
    SCRATCH(scratch);
    int32_t k = self->places.rows;
    share mine = share_new(scratch, self);
    const tally *total = &mine.total;
    motion moves = {NEW(scratch, float, k), NEW(scratch, double, k)};
    double least_shift = 0;
    *found = (clustering){0};
    for (;;) {
        nearest_update(&mine.nearest, moves.drifts);
        found->settled |= share_count(&mine, k) == 0;
        if (!any_empty(total, k) && (found->settled || found->rounds >= most_rounds))
            break;
        if (found->rounds - MOST_REPAIRS >= most_rounds)
            return refuse("the rows are too alike to fill %d clusters; lower `k`", k);
        if (any_empty(total, k))
            fill_empty(&mine, k);
        if (found->rounds == 0)
            least_shift = tolerance * mean_variance(self->cloud, total, k);

        move_centres(self, total, &moves);
        memset(mine.tally.changes, 0, (size_t)k * sizeof(int64_t));
        double shift = 0;
        double inertia = self->cloud->total;
        for (int32_t cluster = 0; cluster < k; cluster++) {
            shift += (double)moves.drifts[cluster] * moves.drifts[cluster];
            inertia -= moves.explained[cluster];
        }
        PUSH(memory, found->curve, found->rounds) = fmax(inertia, 0);
        found->settled = shift <= least_shift;
    }
    found->distances = share_distances(memory, &mine);
    for (int32_t row = 0; row < self->cloud->rows.rows; row++)
        found->inertia += found->distances[row];
    found->inertia = team_total(self->cloud->rows.holders, found->inertia);
    found->labels =
        arena_copy(memory, mine.nearest.labels, (size_t)self->cloud->rows.rows * sizeof(int32_t));
    return OK;
}
