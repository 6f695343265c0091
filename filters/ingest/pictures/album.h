/* Finds the file that an item or a path stands for, among those of one folder. No other file is
 * ever named, since no other counts in the cache key. */
#pragma once

#include "pipes/dictionary.h"

typedef struct album album;

album *album_new(arena *memory, const char *folder);

/* Both give a path from the folder, or NULL. The ending, one of .jpg, .jpeg and .png in any case,
 * may be left out or be another. Composed and decomposed accents are alike. */
const char *album_by_item(const album *self, span item);
/* The path is from the folder, with slashes or backslashes, or is absolute. */
const char *album_by_path(const album *self, span path);
