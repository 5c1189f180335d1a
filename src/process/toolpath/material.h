#pragma once

#include "io/gcode/gcode.h"
#include "io/yaml/yaml.h"

/** Sets `card` to the built-in card of the file's filament. If there is none, but `physics` gives
 *  each of the polymer's constants, that is the generic card; otherwise it fails with
 * AMS_BAD_INPUT.
 *  @param physics  The user's `physics` map, or null. */
ams_status ams_toolpath_select_card(const ams_gcode *gcode, const ams_node *physics,
                                    const char **card, ams_error *err);
