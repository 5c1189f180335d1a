/* Finds the measurements that are more probably mistyped than drawn from their group's model. */
#pragma once

#include "learners/lpbf_pooled/output.h"

typedef struct {
    size_t index;    /* among the points of the data */
    double residual; /* less its prediction from the other rows, on the working scale */
    double distance; /* to the nearest other row, among those screened with it */
} ams_pooled_outlier;

typedef struct {
    ams_pooled_outlier *items;
    size_t count;
} ams_pooled_outliers;

/* Appends at most a quarter of each group's rows to `outliers`. `output` need not be fitted. */
ams_status ams_pooled_find_outliers(ams_arena *arena, ams_pooled_output *output,
                                    const ams_pooled_data *data, ams_pooled_outliers *outliers,
                                    ams_error *err);
