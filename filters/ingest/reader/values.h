/* The numbers and times that cells spell.
 *
 * `decimal` is the decimal mark, '.' or ','; the other one may group thousands, as may a space or
 * an apostrophe. NO_DECIMAL reads a point, and takes no comma. */
#pragma once

#include "filters/math/dates.h"

enum { NO_DECIMAL = 0 };

/* What a time that is written as a number counts. */
typedef enum {
    UNIT_AUTO,
    UNIT_DATES, /* nothing: its digits are yyyymmdd */
    UNIT_SECONDS,
    UNIT_MILLISECONDS,
    UNIT_MICROSECONDS,
    UNIT_NANOSECONDS,
    UNIT_SPREADSHEET, /* days since 30 December 1899 */
} time_unit;

/* The nearest double; a number too large for one is refused. */
bool value_number(span cell, char decimal, double *value);
/* Exact: 12.0 and 1.2e1 are 12, and 12.5 is refused. */
bool value_integer(span cell, char decimal, int64_t *value);
/* A number in `unit`, or a date, within the years 1 to 9999. No step is in floating point. */
bool value_time(span cell, char decimal, time_unit unit, date_order order, int64_t *time);
/* Whether the cell is one of the usual ways to say that a number is unknown: NA, null, ?... */
bool value_is_unknown(span cell);
/* 1 for true or yes, and 0 for false or no, in any case. */
bool value_yes_or_no(span cell, double *value);

/* For a first look at a file, before its decimal mark and date order are settled. */
bool value_any_number(span cell, double *value);
bool value_is_date(span cell);
bool value_is_number_or_date(span cell);
/* A date, or a number too large for a rating. */
bool value_is_time(span cell);
