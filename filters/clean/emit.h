/* Sending some of a table's rows. */
#pragma once

#include "pipes/filter.h"

/* Sends the rows whose mark shares a bit with `wanted`, copying a block at a time.
 * marks: [rows->rows] */
status emit_marked(stage *self, const char *output, const table *rows, const uint8_t *marks,
                   uint8_t wanted);
