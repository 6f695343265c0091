/* The text of the pipeline that `sluice init` writes: its stages, each under a comment. */
#pragma once

#include "pipes/option.h"

#include <stdio.h>

/* How the model came to be there. An unjudged one's pipeline holds no rows out. */
typedef enum { MODEL_WON, MODEL_NAMED, MODEL_UNJUDGED } starter_basis;

/* `path` is where the text will be saved. */
status starter_print(json_t *pipeline, starter_basis basis, const char *path, FILE *file);
/* For a command that is shown: `path` if a shell would take it as it is, or else "FILE". */
const char *starter_as_typed(const char *path);
