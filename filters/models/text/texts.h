/* What the models that rank items against a text share. A request is a user with a `text`, an item
 * has a description, and a row's rating says how well the one suits the other. */
#pragma once

#include "filters/models/model.h"

/* The first two of such a kind's inputs. */
enum { INPUT_REQUESTS, INPUT_DESCRIPTIONS };
#define TEXT_PORTS                                                                                 \
    {"users", "users", "each request's `text`"}, {                                                 \
        "items", "items", "each item's description"                                                \
    }

#define OPTION_DESCRIPTION(type)                                                                   \
    OPTION(KIND_LIST, type, columns, "text",                                                       \
           .help = "the columns of `items` that make a description, in this order")

typedef struct {
    const dictionary *words;
    const int32_t *codes; /* [ids]; NO_CODE for an id without text */
} texts_by_id;

typedef struct {
    texts_by_id requests;
    texts_by_id descriptions;
} texts;

/* Empty if there is none. */
static inline span text_of(const texts_by_id *self, int32_t id) {
    int32_t code = id == NO_CODE ? NO_CODE : self->codes[id];
    return code == NO_CODE ? span_of("") : dictionary_word(self->words, code);
}

/* Reads them from the kind's inputs, and stores them. */
status texts_fit(const training *data, const text_list *columns, parts *weights, texts *found);
/* Also gives the model its `profile`. */
status texts_load(model *self, const parts *weights, texts *found);
/* The text that came with a query, or else its user's own. */
span texts_request(const texts *self, const queries *asked, int32_t query);

/* [users, items]: the rated pairs that have both texts, each with a grade from 0 for the lowest
 * rating to 1 for the highest. Refuses ratings that are all alike. */
status texts_grades(const texts *self, const training *data, sparse *grades);

/* A grade is a chance, and near a half a logit changes this many times as fast. */
enum { LOGITS_PER_GRADE = 4 };
