/* Finds items by name, whatever the case and the accents, in any script. */
#pragma once

#include "filters/models/answer.h"

typedef struct search search;

/* An item without a name goes by its text, or else its id. names, texts: [items], or NULL */
const search *search_new(arena *memory, const model *trained, const column *names,
                         const column *texts);

/* The items whose names hold every word of `text`. The item with that very id comes first; then
 * whole names, names that start so, those with words that start so, and the rest. Among equals the
 * more popular wins, so empty text lists by popularity. The scores mean nothing. */
ranked_list search_find(const search *self, arena *memory, span text, const list_rules *rules);
