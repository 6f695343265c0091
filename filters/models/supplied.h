/* The histories that came with a block of queries, as a stack and base models read them. */
#pragma once

#include "filters/models/model.h"

/* Whether the query brought a history, which then stands in for any that a model holds. */
static inline bool supplied_with(const queries *asked, int32_t query) {
    return asked->supplied.rows && asked->supplied.codes[query] != NO_CODE;
}

/* The number that `reader` has for the user of such a query, or NO_CODE. */
int32_t supplied_user(const queries *asked, int32_t query, const model *reader);

/* The supplied rows that lie `within`, as `reader` would have read them, but with the queries for
 * users. A row without a time is later than any other. They live in the queries' memory. */
events supplied_events(const queries *asked, const model *reader, period within);
/* [asked->count, the reader's items]: the same rows, merged. A server's events, which are dated,
 * are added to the history that `reader` itself has saved. */
sparse supplied_seen(const queries *asked, const model *reader, period within);

/* Lets several threads at once use `reader` with the calls above. */
void supplied_prepare(const model *reader);
