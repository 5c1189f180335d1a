/* What the FFF process and its emulation need of each other. */
#pragma once

#include "process/process.h"
#include "solvers/fff/heat.h"

/* The heat problem of a setting that passed the process's checks. The process's solver is an
 * ams_heat, and its state is the ams_dose_rule of this problem. */
void ams_fff_pose(const double *setting, const double *values, ams_block *block,
                  ams_thermal *thermal);

extern const ams_emulation ams_fff_emulation;
