/* Which users a split by users may hold out, or must. */
#pragma once

#include "filters/clean/holdout.h"
#include "pipes/filter.h"

/* Takes out of the pool the rows of users whom the input `among` does not name.
 * pool: [the rows of `users`], where NO_CODE is outside it */
status cold_narrow(stage *self, const column *users, int64_t rows, int32_t *pool);

/* Moves to PART_TEST the training rows of the users whom a file lists. marks: [rows] */
status cold_hold_out(const char *path, const char *encoding, const column *users, int64_t rows,
                     uint8_t *marks);
