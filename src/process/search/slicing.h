/* What a program needs in order to lay its own grid over a domain. */
#pragma once

#include "process/domain.h"

/** Lists values that `input` may take, as they are printed: all of its labels or levels, or else at
 *  most `max_count` from one end of its range to the other, evenly spaced on its scale.
 *  @param values  Receives them, [max(max_count, AMS_MAX_LEVELS)]. Numbers ascend.
 *  @return        Their count: 1 for a held input, and 0 for one that is unknown or solved for. */
size_t ams_domain_list_values(const ams_domain *domain, size_t input, size_t max_count,
                              double *values);

/** Overwrites the inputs of `setting`, [inputs], that the domain holds or solves for.
 *  @return  Whether the result lies in the domain and can be printed. If not, `setting` is left
 *           unchanged. */
bool ams_domain_complete_setting(const ams_domain *domain, double *setting);
