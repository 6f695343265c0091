/* For a filter in C that is a program of its own. It is written as one inside Sluice is, and ends:
 *
 *     int main(void) {
 *         return filter_main(&my_filter);
 *     }
 *
 * Build it with `cc my_filter.c $(pkg-config --cflags --libs sluice) -o my_filter`.
 * pipes/filter.h is the interface; docs/extending.md says what differs outside. */
#pragma once

#include "pipes/filter.h"
#include "pipes/sharing.h"

/* Describes the filter to the Sluice that started this program, and runs each round that it is
 * given. Gives the exit status. */
int filter_main(const filter *described);
