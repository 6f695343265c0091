/* The key `replicas` of a stage. */
#pragma once

#include "tools/sluice/plan.h"

extern const option replicas_option;

/* Such as "by user", or "none, since ...". */
const char *sharing_in_words(arena *memory, const filter *runs);
