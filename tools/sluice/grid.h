/* A table for people, with its columns lined up. */
#pragma once

#include "pipes/text.h"

typedef struct grid grid;

grid *grid_new(arena *memory, int width);
/* Each adds the next cell, row by row, and copies the text. */
void grid_left(grid *self, const char *text);
void grid_right(grid *self, const char *text);
char *grid_text(const grid *self);

/* With control characters turned to spaces, so that users' text cannot drive a terminal. */
char *text_printable(arena *memory, const char *text);
