/* How much data a model learns from: the facts by which a log that was cut off is known. */
#pragma once

#include "filters/models/histories.h"

/* Reports `rows`, `recorded` (those of them that a server recorded) and, if there are times, the
 * dates `first`, `last` and `reach`. `rows` are the events of `given`. */
void extent_report(const table *given, const events *rows, period dated);
