#include "process/search/slicing.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "process/search/axis_grid.h"

constexpr double ROUND_TRIP_TOLERANCE = 1e-6; /* of an input's range */

size_t ams_domain_list_values(const ams_domain *domain, size_t input, size_t max_count,
                              double *values) {
    assert(max_count > 1);
    const ams_axis_grid *grid = &domain->grids[input];
    const ams_range range = domain->ranges[input];
    if (!ams_domain_varies(domain, input))
        return !isnan(values[0] = range.lo);
    if (ams_domain_get_coordinate(domain, input) == AMS_NONE)
        return 0;
    const size_t candidate_count = grid->level_count > 0 ? grid->level_count : max_count;
    size_t count = 0;
    for (size_t i = 0; i < candidate_count; i++) {
        const double fraction = grid->level_count > 0 ? ((double)i + 0.5) / (double)candidate_count
                                                      : (double)i / (double)(candidate_count - 1);
        count += ams_axis_grid_map_fraction(grid, range, fraction, true, &values[count]) &&
                 (count == 0 || values[count] != values[count - 1]);
    }
    return count;
}

/* A setting lies in the domain if the round trip through the unit cube keeps its free inputs. */
bool ams_domain_complete_setting(const ams_domain *domain, double *setting) {
    AMS_SCRATCH(scratch);
    const ams_schema *schema = domain->schema;
    double *unit = ams_new(scratch, double, schema->input_count);
    double *mapped = ams_new(scratch, double, schema->input_count);
    ams_domain_locate_setting(domain, setting, unit);
    if (!ams_domain_map_unrounded_point(domain, unit, mapped))
        return false;
    for (size_t i = 0; i < schema->input_count; i++) {
        if (ams_domain_get_coordinate(domain, i) == AMS_NONE)
            continue;
        const double span =
            domain->grids[i].is_label ? 0 : domain->ranges[i].hi - domain->ranges[i].lo;
        if (!(fabs(mapped[i] - setting[i]) <= ROUND_TRIP_TOLERANCE * span))
            return false;
        mapped[i] = setting[i];
    }
    ams_error unprintable;
    if (schema->process->check_setting &&
        schema->process->check_setting(mapped, &unprintable) != AMS_OK)
        return false;
    memcpy(setting, mapped, schema->input_count * sizeof *setting);
    return true;
}
