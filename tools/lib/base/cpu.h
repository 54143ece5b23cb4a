/* Choice of instruction set. The Makefile compiles each *_kernel.c once for every set, and each
 * copy defines a table of functions called KERNEL_NAME(table). CPU_CHOOSE picks one. */
#pragma once

enum cpu_level { CPU_PORTABLE, CPU_AVX2, CPU_AVX512 };

/* The best level that this processor has, or the one named by $CMS_KERNEL. A name that is unknown
 * or that the processor lacks ends the program. */
enum cpu_level cpu_level(void);

#if defined __AVX512VBMI2__ && defined KERNEL_AVX512
#define KERNEL_NAME(table) table##_avx512
#elif defined __AVX2__ && defined KERNEL_AVX2
#define KERNEL_NAME(table) table##_avx2
#else
#define KERNEL_NAME(table) table##_portable
#endif

#define KERNEL_DECLARE(table)                                                                      \
    extern const struct table table##_portable, table##_avx2, table##_avx512

#ifdef __x86_64__
#define CPU_CHOOSE(table)                                                                          \
    ((const struct table *[]){&table##_portable, &table##_avx2, &table##_avx512}[cpu_level()])
#else
#define CPU_CHOOSE(table) (cpu_level(), &table##_portable)
#endif

#define ALWAYS_INLINE       static inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
