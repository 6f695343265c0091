/* Sizes as people write them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Such as "500MB" or "1.5 g", in powers of 1,000. A bare number is bytes. */
bool size_read(const char *text, int64_t *bytes);
