#include "base/isa.h"

#include <stdlib.h>
#include <string.h>

const char *ams_isa_name(ams_isa isa) {
    static const char *const names[] = {"baseline", "avx2", "avx512"};
    return names[isa];
}

static ams_isa widest_supported() {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return AMS_ISA_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return AMS_ISA_AVX2;
#endif
    return AMS_ISA_BASELINE;
}

ams_isa ams_isa_detect() {
    const ams_isa widest = widest_supported();
    const char *cap = getenv("AMSTUDY_ISA");
    for (ams_isa isa = AMS_ISA_BASELINE; cap && isa < widest; isa++)
        if (strcmp(cap, ams_isa_name(isa)) == 0)
            return isa;
    return widest;
}
