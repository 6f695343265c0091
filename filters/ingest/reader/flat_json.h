/* Reads the usual line of JSON Lines in place, ten times as fast as a full parser. */
#pragma once

#include "pipes/text.h"

/* Fills `cells` if the line is a valid object whose keys are some of `names`, in their order, and
 * which has no escape, array or further object. Otherwise it returns false, and the line is left
 * to the full parser. A cell is what json_lines_split would give. The line is valid UTF-8, and a
 * line end follows it. names, cells: [width] */
bool flat_json_split(arena *memory, span line, const span *names, int width, span *cells);
/* The shortest text that reads as this number. */
span flat_json_real(arena *memory, double value);
