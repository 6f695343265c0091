/* Dense vectors rounded to 16 bits, for floors under many distances at once. They take half the
 * memory traffic of floats, and half the instructions. */
#pragma once

#include "pipes/arena.h"

enum { SKETCH_ROWS = 64, SKETCH_CENTRES = 16 }; /* the most of each that a call takes */

/* Vector i is about scales[i] times its integers, which lie in pairs. */
typedef struct {
    int32_t pairs;
    int32_t tile;    /* vectors whose pairs lie side by side */
    int16_t *values; /* [tiles, pairs, tile, 2] */
    float *scales;
    float *squares; /* squared lengths, less what rounding may add to a distance */
    float rounding; /* a floor is too low by less than twice this share of |x|^2 + |c|^2 */
} sketch;

/* All zeros. tile: SKETCH_ROWS for rows, and 1 for centres */
sketch sketch_new(arena *memory, int32_t count, int32_t width, int32_t tile);
/* values: [width], with the squared length `square` */
void sketch_set(sketch *self, int32_t at, const float *values, int32_t width, double square);

/* Floors under the squared distances from the rows row .. row + SKETCH_ROWS), which are a tile, to
 * the centres first .. first + count). floors: [count, SKETCH_ROWS] */
void sketch_floors(const sketch *rows, int32_t row, const sketch *centres, int32_t first,
                   int32_t count, float *floors);

/* Of each row of a tile. */
typedef struct {
    float least[SKETCH_ROWS];
    float second[SKETCH_ROWS];
    int32_t centre[SKETCH_ROWS]; /* whose floor is the least */
} two_least;

/* The two lowest of those floors, for any number of centres. */
void sketch_two_least(const sketch *rows, int32_t row, const sketch *centres, int32_t first,
                      int32_t count, two_least *found);

#define UNDERFLOW_ERROR 1e-33F

/* A floor plus this is a ceiling, for a centre of no more than this squared length. */
static inline float sketch_slack(const sketch *rows, int32_t row, float square) {
    return 2.1F * rows->rounding * (rows->squares[row] + square) + 4 * UNDERFLOW_ERROR;
}
