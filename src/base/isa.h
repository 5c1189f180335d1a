/* Instruction sets. Each *_kernel.c is compiled once per set and chosen at run time. */
#pragma once

/* The baseline is SSE2 on x86-64 and NEON on Arm. */
typedef enum { AMS_ISA_BASELINE, AMS_ISA_AVX2, AMS_ISA_AVX512 } ams_isa;

/* The widest set that this processor runs, capped by the environment's AMSTUDY_ISA. */
ams_isa ams_isa_detect();
const char *ams_isa_name(ams_isa isa);

/* In a kernel file, AMS_KERNEL(name) is `name_avx2` and so on. Elsewhere, AMS_KERNEL_DECLARE lists
 * the variants of a function or table, and AMS_KERNEL_FOR points to one. */
#define AMS_KERNEL(name) AMS_KERNEL_EXPAND(name, AMS_KERNEL_ISA)
#define AMS_KERNEL_EXPAND(name, isa) AMS_KERNEL_PASTE(name, isa)
#define AMS_KERNEL_PASTE(name, isa) name##_##isa
#define AMS_KERNEL_DECLARE(type, name) extern type name##_baseline, name##_avx2, name##_avx512
#ifdef __x86_64__
#define AMS_KERNEL_FOR(isa, name)                                                                  \
    ((isa) == AMS_ISA_AVX512 ? &name##_avx512                                                      \
     : (isa) == AMS_ISA_AVX2 ? &name##_avx2                                                        \
                             : &name##_baseline)
#else
#define AMS_KERNEL_FOR(isa, name) ((void)(isa), &name##_baseline)
#endif
