/* Process windows. Porosity has a floor, rises steeply once too little melts, and rises gently once
 * the pool overheats. Where those edges lie differs from machine to machine, so the prior is a
 * sample of AMS_WINDOW_COUNT windows. */
#pragma once

#include "base/arena.h"

constexpr size_t AMS_WINDOW_COUNT = 256;

typedef struct ams_windows ams_windows;

/* The sample, around a centre of coordinates that is the mean of `group_count` groups. */
const ams_windows *ams_windows_create(ams_arena *arena, double group_count);

/* Fills `densities`, [AMS_WINDOW_COUNT], in percent. Unless `weights` is null, it skips the windows
 * whose weight is 0. */
void ams_windows_compute_densities(const ams_windows *windows, const double *weights,
                                   const double *point, double *densities);
