#include "filters/math/globe.h"

#include <math.h>

globe_point globe_at(double latitude, double longitude) {
    if (!(fabs(latitude) <= 90 && fabs(longitude) <= 180))
        return (globe_point){NAN, NAN, NAN};
    double north = latitude * (M_PI / 180);
    double east = longitude * (M_PI / 180);
    return (globe_point){cos(north) * cos(east), cos(north) * sin(east), sin(north)};
}

globe_point globe_above(globe_point inside) {
    double length = sqrt(globe_gap(inside, (globe_point){0}));
    if (!(length > 1e-9))
        return globe_at(NAN, NAN);
    return (globe_point){inside.x / length, inside.y / length, inside.z / length};
}

double globe_gap_kilometres(double gap) {
    double half_chord = sqrt(gap) / 2;
    return 2 * GLOBE_RADIUS * asin(half_chord > 1 ? 1 : half_chord);
}
