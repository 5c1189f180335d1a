#include "process/process.h"

const ams_process *const ams_processes[] = {
#define AMS_PROCESS(name) &ams_##name##_process,
#include "process/registry.def"
    nullptr};
