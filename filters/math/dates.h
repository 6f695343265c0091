/* Dates as people write them, read into microseconds since 1970 in UTC.
 *
 * 2024-01-31T15:04:05.25+09:00, 20240131, 31.01.2024, 1/31/24 3:04 PM, 31-Jan-2024,
 * January 31st, 2024 and Wed Jan 31 15:04:05 +0000 2024 are all dates. One without a zone is UTC.
 * Two-digit years run from 1969 to 2068. */
#pragma once

#include "filters/math/calendar.h"

/* The order of a date's numbers, where neither a month's name nor a leading year shows it. */
typedef enum { ORDER_AUTO, ORDER_DMY, ORDER_MDY, ORDER_YMD } date_order;

/* Whether the whole text is a date that exists. ORDER_AUTO takes only a text with one meaning:
 * 31/01/2024, but not 01/02/2024. */
bool date_parse(span text, date_order order, int64_t *time);
/* Whether the text has the form of a date whose meaning depends on the order. */
bool date_needs_order(span text);
