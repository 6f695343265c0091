/* What the network is told about travellers, places and visits. All of it is encoded from the raw
 * tables once, and saved with the encoders, which treat what a query brings in the same way. */
#pragma once

#include "filters/math/layers/nearness.h"
#include "filters/math/matrix.h"
#include "filters/models/features/encoder.h"
#include "filters/models/model.h"
#include "filters/models/visit_graphs.h"

enum { PORT_USERS, PORT_ITEMS };

/* The columns to read. An empty `profile` or `attributes` means all that the table has. */
typedef struct {
    text_list profile;
    text_list attributes;
    text_list categories; /* those of either that are categories, though they hold numbers */
    text_list values;
    const char *weight; /* or NULL */
} fact_columns;

/* Of all users, or all items. */
typedef struct {
    encoder encoder;
    matrix features; /* [users or items, encoder.width] */
    spot *spots;     /* [users or items]; NULL without coordinates */
} description;

typedef struct {
    description travellers;
    const uint8_t *profiled; /* [users]: whether a profile came */
    description places;

    /* The rest is of the training visits, and empty if no value or weight is read. */
    sparse visits; /* [users, items] */
    encoder value_encoder;
    matrix values;        /* [the visits' entries, value_encoder.width] */
    const float *weights; /* [the visits' entries], as multiples of the usual; or NULL */
    const char *weight;   /* their column */
    double usual_weight;
    table *details; /* as in `model` */
} facts;

status facts_fit(const training *data, const fact_columns *read, parts *saved);
status facts_load(arena *memory, const parts *saved, int32_t users, int32_t items, facts *loaded);

/* Gives a row for each entry of `pairs`, with its mean of each named column of `rows`. */
status facts_visit_table(arena *memory, const table *rows, const events *visits,
                         const sparse *pairs, const text_list *names, table **found);
/* From a cell of the weights' column; NaN gives 1. */
float facts_weight(const facts *self, double raw);
/* From degrees. */
spot spot_at(double latitude, double longitude);
#define NOWHERE ((spot){NAN, NAN, NAN})
