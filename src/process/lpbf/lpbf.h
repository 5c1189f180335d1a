/* What a model made for LPBF needs of `ams_lpbf_process`: its columns' indices, and its physical
 * scales. */
#pragma once

#include "process/process.h"

enum {
    AMS_LPBF_POWER,
    AMS_LPBF_SPEED,
    AMS_LPBF_HATCH,
    AMS_LPBF_SPOT,
    AMS_LPBF_LAYER,
    AMS_LPBF_POWDER,
    AMS_LPBF_WAVELENGTH,
    AMS_LPBF_INPUTS,
};

enum {
    AMS_LPBF_DENSITY,
    AMS_LPBF_WIDTH,
    AMS_LPBF_DEPTH,
    AMS_LPBF_KEYHOLE,
    AMS_LPBF_LACK_OF_FUSION,
    AMS_LPBF_CONDUCTION_DEPTH,
    AMS_LPBF_LENGTH,
    AMS_LPBF_BALLING,
    AMS_LPBF_RESPONSES,
};

/* What the beam could melt. */
typedef struct {
    double rate_mm3_s; /* if no heat were lost */
    double radius_um;  /* by conduction from a point */
    double keyhole_number;
} ams_lpbf_melting;

ams_lpbf_melting ams_lpbf_compute_melting(const double *setting, const double *values);
