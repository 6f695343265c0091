/* An invented catalogue, and the tastes of the people who take from it.
 *
 * Items fall into small topics, and topics into categories. A person likes a few topics, and takes
 * from those, from their categories and from everything, always in proportion to popularity. */
#pragma once

#include "filters/math/random.h"
#include "pipes/table.h"

enum { FAVOURITES = 3 };

typedef struct {
    int32_t items;
    int32_t topics;
    double *reach;  /* [items + 1]: the popularity of all earlier items, together */
    int32_t *guide; /* [items + 1]: the item that holds each equal step of `reach` */
    float *quality; /* [items]: what the item adds to a rating */
} market;

typedef struct {
    int32_t topics[FAVOURITES];
    double generosity; /* what the person adds to a rating */
} taste;

market market_new(arena *memory, int32_t items, generator *draws);
/* The columns item, name and category. Item i has the code i. */
table *market_catalogue(arena *memory, const market *self);

taste market_taste(const market *self, generator *draws);
int32_t market_pick(const market *self, const taste *person, generator *draws);
/* A whole number from 1 to 5. */
double market_rating(const market *self, const taste *person, int32_t item, generator *draws);

/* The ids <letter>1 to <letter><count>. */
dictionary *market_ids(arena *memory, const char *space, char letter, int32_t count);
