#include "base/cpu.h"

#include "base/program.h"

#include <stdlib.h>
#include <string.h>

/* Tests the features that the Makefile's KERNEL_FLAGS turn on. */
static enum cpu_level best_level(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2"))
        return CPU_PORTABLE;
    if (!__builtin_cpu_supports("avx512vbmi2") || !__builtin_cpu_supports("avx512vnni") ||
        !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl") ||
        !__builtin_cpu_supports("avx512bw"))
        return CPU_AVX2;
    return CPU_AVX512;
#else
    return CPU_PORTABLE;
#endif
}

static enum cpu_level wanted_level(void)
{
    static const char *const names[] = {"portable", "avx2", "avx512"};
    const char *name = getenv("CMS_KERNEL");
    if (!name || !*name)
        return best_level();
    for (enum cpu_level level = CPU_PORTABLE; level <= CPU_AVX512; level++) {
        if (strcmp(name, names[level]) != 0)
            continue;
        if (level > best_level())
            program_misuse("CMS_KERNEL is %s, which this processor lacks", name);
        return level;
    }
    program_misuse("CMS_KERNEL is '%s'; it takes portable, avx2 or avx512", name);
}

enum cpu_level cpu_level(void)
{
    static _Atomic int chosen = -1;
    if (chosen < 0)
        chosen = (int)wanted_level();
    return (enum cpu_level)chosen;
}
