/* Min-max scaling of vectors, as a fitted step: each feature's lowest value becomes 0, and its
 * highest 1. What a sparse row leaves out counts as 0. */
#pragma once

#include "filters/math/points.h"

typedef struct {
    int32_t width;
    const double *lowest; /* [width] */
    const double *highest;
} ranges;

/* There is at least one row. The names in `saved` are a stored format. */
void ranges_fit(const points *rows, parts *saved);
/* The parts may come from any file, and must outlast `self`. */
status ranges_load(const parts *saved, int32_t width, ranges *self);
/* A scaled copy, in the same form. New rows may fall outside 0 to 1. A sparse row gains an entry
 * for each feature whose lowest value is not 0. Starts no threads. */
points ranges_apply(const ranges *self, arena *memory, const points *rows);
/* The most memory that the copy takes. */
double ranges_bytes(const ranges *self, const points *rows);
