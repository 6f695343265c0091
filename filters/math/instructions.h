/* Which instructions may be used. The C library has a say, so that
 * GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F keeps Sluice's kernels from AVX-512 along with its own.
 */
#pragma once

#ifdef __x86_64__
#include <sys/platform/x86.h>
#define MAY_USE(feature) (__builtin_cpu_supports(feature) != 0)
#define MAY_USE_AVX512(part) (CPU_FEATURE_ACTIVE(AVX512F) && MAY_USE("avx512" part))
#else
#define MAY_USE(feature) 0
#define MAY_USE_AVX512(part) 0
#endif
