/* Pictures of another size, as Pillow's bilinear filter makes them: it widens as a picture shrinks,
 * so that every pixel counts. */
#pragma once

#include "pipes/arena.h"

typedef struct {
    int32_t height;
    int32_t width;
    uint8_t *pixels; /* [height, width, 3] in RGB */
    /* The share of the last row and column that lies beyond the scene; usually 0. */
    double spare_height;
    double spare_width;
} picture;

/* Fills the pixels of `to`. Starts no threads. */
void picture_resize(const picture *from, const picture *to);
