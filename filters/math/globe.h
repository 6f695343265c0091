/* Distances over the Earth, taken as a sphere of its mean radius: right to within 0.6%. */
#pragma once

#include <stdbool.h>

#define GLOBE_RADIUS 6371.0088 /* km */

/* Where a place lies, as a unit vector from the centre. All NaN for a place that is not known. */
typedef struct {
    double x;
    double y;
    double z;
} globe_point;

/* From degrees. Not known if either is NaN, the latitude is beyond 90 or the longitude beyond 180.
 */
globe_point globe_at(double latitude, double longitude);

/* The place straight above a point inside the globe. For a sum of places, that is their centre.
 * Not known for the very middle. */
globe_point globe_above(globe_point inside);

static inline bool globe_known(globe_point self) {
    return !__builtin_isnan(self.x);
}

/* The square of the straight line between two points. It grows with their distance and costs far
 * less, so use it to find the nearest. NaN if either is not known. */
static inline double globe_gap(globe_point from, globe_point to) {
    double x = from.x - to.x;
    double y = from.y - to.y;
    double z = from.z - to.z;
    return x * x + y * y + z * z;
}

/* A quick test that passes all that is that near, with a margin for rounding. */
static inline bool globe_may_be_within(globe_point from, globe_point to, double kilometres) {
    double arc = kilometres * (1.0001 / GLOBE_RADIUS); /* no chord is longer than its arc */
    return globe_gap(from, to) <= arc * arc;
}

/* The great-circle distance for such a gap. */
double globe_gap_kilometres(double gap);

static inline double globe_kilometres(globe_point from, globe_point to) {
    return globe_gap_kilometres(globe_gap(from, to));
}
