#include "filters/math/processor.h"

#include "filters/math/instructions.h"

#include <cblas.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

int processor_count(void) {
    int count = omp_get_max_threads();
    FILE *limits = getenv("OMP_NUM_THREADS") ? NULL : fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!limits)
        return count;
    char line[64] = "";
    char *period = line;
    double quota = fgets(line, sizeof line, limits) ? strtod(line, &period) : 0;
    fclose(limits);
    return quota > 0 ? (int)fmin(count, ceil(quota / strtod(period, NULL))) : count;
}

const char *processor_better_blas_kernel(void) {
    if (!same(openblas_get_corename(), "Prescott") || !MAY_USE("avx2"))
        return NULL;
    return MAY_USE_AVX512("vl") ? "SkylakeX" : "Haswell";
}

const char *processor_description(arena *memory) {
    return text_format(memory, "%s, avx2 %d, avx512 %d, vnni %d, bf16 %d", openblas_get_config(),
                       MAY_USE("avx2"), MAY_USE_AVX512("f"), MAY_USE_AVX512("vnni"),
                       MAY_USE_AVX512("bf16"));
}
