/* What this machine offers to the maths. */
#pragma once

#include "pipes/text.h"

/* Threads worth starting: OMP_NUM_THREADS, or the processors allowed, within a container's quota.
 */
int processor_count(void);
/* A value for OPENBLAS_CORETYPE if OpenBLAS did not know this processor and fell back to its
 * slowest kernel; otherwise NULL. */
const char *processor_better_blas_kernel(void);
/* Differs between two machines whose results may differ in the last bits. */
const char *processor_description(arena *memory);
