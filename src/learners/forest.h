#pragma once

#include "model/options.h"

/* The keys under `forest`, which decode to an ams_forest_shape. */
extern const ams_option_table ams_forest_option_table;
