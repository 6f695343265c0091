#include "filters/math/processor.h"

#include <cblas.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __x86_64__
#define SUPPORTS(feature) (__builtin_cpu_supports(feature) != 0)
#else
#define SUPPORTS(feature) 0
#endif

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
    if (!same(openblas_get_corename(), "Prescott") || !SUPPORTS("avx2"))
        return NULL;
    return SUPPORTS("avx512vl") ? "SkylakeX" : "Haswell";
}

const char *processor_description(arena *memory) {
    return text_format(memory, "%s, avx2 %d, avx512 %d, vnni %d, bf16 %d", openblas_get_config(),
                       SUPPORTS("avx2"), SUPPORTS("avx512f"), SUPPORTS("avx512vnni"),
                       SUPPORTS("avx512bf16"));
}
