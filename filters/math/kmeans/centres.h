/* Centres, laid out for measuring many rows against them.
 *
 * |x - c|^2 = |x|^2 + |c|^2 - 2 x.c is quick, and loses its digits where x and c are close for
 * their length. So it serves only for a floor under the distance, with all its rounding taken off.
 * What the floors cannot rule out is decided by points_distance. */
#pragma once

#include "filters/math/kmeans/sketch.h"
#include "filters/math/points.h"

enum {
    FLOOR_ROWS = 192,         /* the most that one call takes */
    GROUP_STEP = 16,          /* a group's size is a multiple of this */
    CLOUD_BLOCK = DEALT_BLOCK /* rows that a thread takes at a time */
};

/* Rows, with what every run over them needs. */
typedef struct {
    points rows;
    int32_t all_rows; /* of all its holders */
    double *squares;  /* [rows]: their squared lengths */
    double total;     /* of those, over all holders */
    double rounding;  /* the quick distance errs by less than this share of |x|^2 + |c|^2 */
    int32_t blocks;   /* of CLOUD_BLOCK rows */
    sketch sketch;    /* of dense rows */
} cloud;

#define LONGEST_ROW 1e18 /* whose square fits a float */

/* Refuses a longer row. */
status cloud_of(arena *memory, const points *rows, cloud *self);

static inline int32_t cloud_block_rows(const cloud *self, int32_t block) {
    int32_t left = self->rows.rows - block * CLOUD_BLOCK;
    return left < CLOUD_BLOCK ? left : CLOUD_BLOCK;
}

typedef struct {
    const cloud *cloud;
    matrix places;   /* [k, width] */
    double *squares; /* [k] */
    int32_t groups;  /* of neighbouring numbers */
    int32_t group_size;
    float *panels; /* [groups, width, group_size]: -2 c */
    float *biases; /* [groups, group_size]: |c|^2 less its rounding; infinite beyond k */
    sketch sketch; /* for dense rows */
} centres;

/* All at the origin, in up to `most_groups` groups. */
centres centres_new(arena *memory, const cloud *rows, int32_t k, int32_t most_groups);
/* Call it after changing a centre's place. Threads may do so for different centres. */
void centres_moved(centres *self, int32_t centre);
/* Puts a centre on a row, numbered among those of all holders. */
void centres_take_row(centres *self, int32_t centre, int32_t row);

/* The greatest of their squared lengths. */
double centres_longest(const centres *self);

static inline double centres_distance(const centres *self, int32_t row, int32_t centre) {
    return points_distance(&self->cloud->rows, row, matrix_row(&self->places, centre),
                           self->squares[centre]);
}

/* One thread's room for scores: [FLOOR_ROWS, group_size]. */
float *floors_new(arena *memory, const centres *from);
/* Scores some rows against a group's centres. rows: [count] */
void floors_find(float *scores, const centres *from, int32_t group, const int32_t *rows,
                 int32_t count);
/* least: [count], the lowest score of each row */
void floors_least(const float *scores, int32_t group_size, int32_t count, float *least);

/* A score plus this is no more than the squared distance. */
static inline double floors_base(const cloud *rows, int32_t row) {
    return rows->squares[row] * (1 - rows->rounding) - UNDERFLOW_ERROR;
}

/* A score plus this is no less, for a centre of no more than this squared length. */
static inline double floors_ceiling(const cloud *rows, int32_t row, double square) {
    return rows->squares[row] + 2 * rows->rounding * (rows->squares[row] + square) +
           UNDERFLOW_ERROR;
}

/* The greatest squared distance between a row and a centre. Uses threads. */
double centres_farthest(const centres *self);
