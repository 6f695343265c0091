/* How near many places are to a point, as a weighted sum over several ranges:
 *
 *     sum over k of  weights[k] / (1 + (distance / range[k])^2)
 *
 * Each range is four times the last, from 250 m to 256 km. So equal weights give nearly the
 * logarithm of the distance, negated, and other weights bend that curve. */
#pragma once

#include <stdint.h>

enum { NEARNESS_RANGES = 6 };
/* A squared distance at which nothing is near. */
#define FAR_AWAY 1e15F

/* Kilometres from the centre of the Earth, or NaN for a place that is not known. */
typedef struct {
    float x, y, z;
} spot;

/* Many, axis by axis. */
typedef struct {
    float *x, *y, *z;
} spots;

/* Lowers each of squares [count] to the squared distance of its place from `from`, if that is known
 * and less. Start them at FAR_AWAY. */
void nearness_lower(float *squares, spots places, int32_t count, spot from);
/* Adds the sum to each of scores [count]. weights: [NEARNESS_RANGES] */
void nearness_add(float *scores, const float *squares, int32_t count, const float *weights);
/* Adds the weights' gradient to slopes [NEARNESS_RANGES], from that of the scores. */
void nearness_chain(float *slopes, const float *squares, int32_t count, const float *score_slopes);
