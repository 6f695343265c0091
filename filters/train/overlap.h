/* What two catalogues have in common, and so what can be carried between them. */
#pragma once

#include "filters/models/model.h"

/* The shell must have a source. */
void overlap_report(const model *shell);
