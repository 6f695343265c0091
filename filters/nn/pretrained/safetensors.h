/* A file of tensors in the safetensors format: the length of a header, the header in JSON, and the
 * numbers. No message names the file. */
#pragma once

#include "pipes/parts.h"

typedef struct safetensors safetensors;

/* Refuses a file unless its tensors lie one after another and fill it. It stays open as long as
 * `memory`. */
status safetensors_open(arena *memory, const char *path, const safetensors **opened);
bool safetensors_has(const safetensors *self, const char *name);
/* Refuses a tensor that is missing, has another shape, or is not F32, F16 or BF16. */
status safetensors_require(const safetensors *self, const char *name, shape lengths);
/* The numbers first .. first + count) of a tensor, as float32. Refuses NaN and infinity. */
status safetensors_read(const safetensors *self, const char *name, int64_t first, int64_t count,
                        float *values);
/* How many numbers a tensor has; 0 if it is missing. */
int64_t safetensors_count(const safetensors *self, const char *name);
