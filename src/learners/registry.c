#include "learners/registry.h"

const ams_learner *const ams_learners[] = {
#define AMS_LEARNER(name) &ams_##name##_learner,
#include "learners/registry.def"
    nullptr};
