/* A saved tree, passed on as it is read: it takes the memory of one frame. */
#pragma once

#include "pipes/filter.h"

/* As stage_emit_parts with the tree that inlet_load_parts gives, and with the same refusals. */
status stage_emit_saved(stage *self, const char *output, const char *path);
