#pragma once

#include "model/learner.h"

#define AMS_LEARNER(name) extern const ams_learner ams_##name##_learner;
#include "learners/registry.def"
#undef AMS_LEARNER

/* Every learner, then null. */
extern const ams_learner *const ams_learners[];
