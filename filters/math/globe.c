#include "filters/math/globe.h"

#include <math.h>

static const double mean_radius = 6371.0088; /* km */

globe_point globe_at(double latitude, double longitude) {
    if (!(fabs(latitude) <= 90 && fabs(longitude) <= 180))
        return (globe_point){NAN, NAN, NAN};
    double north = latitude * (M_PI / 180);
    double east = longitude * (M_PI / 180);
    return (globe_point){cos(north) * cos(east), cos(north) * sin(east), sin(north)};
}

double globe_gap_kilometres(double gap) {
    double half_chord = sqrt(gap) / 2;
    return 2 * mean_radius * asin(half_chord > 1 ? 1 : half_chord);
}
