/* Users' text in commands for a shell. */
#pragma once

#include "pipes/text.h"

/* Whether a shell would take it for one word, just as it is. */
bool shell_is_plain(const char *word);
/* In quotes, unless it is plain. */
const char *shell_word(arena *memory, const char *word);
