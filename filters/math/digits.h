/* Numbers and times as text, without printf's cost.
 *
 * Each function needs LONGEST_DIGITS bytes at `to`, and returns where its text ends. What
 * follows the text is left undefined, so there is no terminator. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { LONGEST_DIGITS = 40 };

char *digits_integer(char *to, int64_t value);
/* The fewest digits that read back as the same double or, with `single`, the same float. */
char *digits_number(char *to, double value, bool single);
/* ISO 8601 in UTC, such as 2011-12-01T08:26:00Z, with microseconds if there are any. */
char *digits_time(char *to, int64_t microseconds);
