/* One version of the model, ready to answer from any thread. */
#pragma once

#include "filters/models/model.h"
#include "filters/models/prior.h"
#include "filters/serve/atlas.h"
#include "filters/serve/reply.h"

typedef struct edition {
    const char *version; /* its number in a folder, or the start of a lone file's checksum */
    const model *model;  /* its users and items are indexed */
    const table *items;  /* row r describes item r, and the last column is `item` */
    const column *names; /* or NULL */
    const atlas *places; /* or NULL */
    const struct search *search;
    const rating_prior *prior; /* or NULL */
    /* The source catalogue, or NULL. It can be searched and named, but its model cannot score. */
    const struct edition *source;
} edition;

/* `tree` must last as long as `memory`. */
status edition_open(arena *memory, const parts *tree, const char *version, edition *opened);

/* A copy of the model that answers with this signal, which has a terminator, or no start. */
status edition_model(const edition *self, arena *memory, span signal, model *chosen);

/* Writes "item" and, if it has them, "name", "latitude" and "longitude" into the open object. */
void edition_write_item(const edition *self, reply *out, int32_t item);
/* Writes "attributes": all else that is known of it. */
void edition_write_attributes(const edition *self, reply *out, int32_t item);
/* Opens the reply's object, and writes "version". */
void edition_begin_reply(const edition *self, reply *out);
