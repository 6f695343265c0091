/* Makes different models' scores comparable, for one query at a time.
 *
 * A score is measured against the model's best few for that query. So a pair's value does not
 * depend on what else is asked, and a far tail, such as places in other cities, does not squeeze
 * the head. Lower scores keep their order, and all stay above an item that has no score. */
#pragma once

#include "filters/math/shortlist.h"

typedef enum { BLEND_RANK, BLEND_STANDARD, BLEND_NONE } blend_scale;
/* "rank", "standard", "none", NULL */
extern const char *const blend_scale_names[];

enum { YARDSTICK_LENGTH = 256 };

typedef struct {
    blend_scale kind;
    double offset; /* for BLEND_RANK */
} scaling;

typedef struct {
    scaling rule;
    const scored *best; /* [count], best first */
    int32_t count;
    double mean;
    double deviation; /* above 0 */
} yardstick;

/* `best` is sorted and must outlast the result. */
yardstick yardstick_from(scaling rule, const shortlist *best);
/* It never falls as the score rises. A score of NaN stands for none. Gives NaN where the model is
 * to be left out of the mean. */
float yardstick_measure(const yardstick *self, float score);
