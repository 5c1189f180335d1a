#include "model/model_config.h"

#define AMS_OPTIONS ams_design_options
static const ams_study_key DESIGN_KEYS[] = {
    {"design.method", "lhs", "How the design fills the ranges",
     AMS_OPTION_CHOICE(method, "lhs", "maximin", "sobol", "random")},
    {"design.samples", "1000", "Settings that the prior labels, or that a sweep solves",
     AMS_OPTION_WITHIN(COUNT, samples, 1, AMS_MAX_ROWS)},
    {},
};
const ams_option_table ams_design_option_table = {sizeof(AMS_OPTIONS), DESIGN_KEYS};

void *ams_model_config_get_options(const ams_model_config *config, const ams_option_table *table) {
    for (const ams_decoded_options *entry = config->options; entry && entry->table; entry++)
        if (entry->table == table)
            return entry->values;
    return nullptr;
}
