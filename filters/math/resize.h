/* Pictures of another size, as Pillow's bilinear filter makes them: it widens as a picture shrinks,
 * so that every pixel counts. */
#pragma once

#include "pipes/arena.h"

typedef struct {
    int32_t height;
    int32_t width;
    uint8_t *pixels; /* [height, width, 3] in RGB */
} picture;

/* Fills the pixels of `to`. Starts no threads. */
void picture_resize(const picture *from, const picture *to);
