/* The parts that a column can play, and the names by which people call them. */
#pragma once

#include "filters/ingest/reader/settings.h"
#include "pipes/table.h"

typedef enum { ROLE_USER, ROLE_ITEM, ROLE_RATING, ROLE_COUNT, ROLE_TIME, ROLE_NAME, ROLES } role;

enum { BEST_FIT = 3 };

/* "user", "item", "rating", "count", "time", "name", NULL */
extern const char *const role_names[];

column_type role_type(role part);
/* Whether rows of this meaning must have the role; and whether it is looked for unaided. */
bool role_is_required(role part, row_meaning as);
bool role_is_sought(role part, row_meaning as);
/* How well a column's name suits the role: from 0, not at all, to BEST_FIT. */
int role_fit(role part, row_meaning as, span name);
/* Whether a column of yes and no under this name says if the user wanted the item. */
bool name_is_verdict(span name);

/* A name without the type that RecBole puts after it, as in `user_id:token`. */
span name_untyped(span name);
/* Whether two names differ only in case, spaces and punctuation. */
bool names_alike(span left, span right);
