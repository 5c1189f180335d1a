/* Any table of settings and measurements. The study file names the columns, and there is no
 * physics. */
#include "process/process.h"

const ams_process ams_table_process = {
    .name = "table",
    .help = "any table of settings and measurements, with no built-in physics",
    .defaults = "models: [mean, linear, forest, extra_trees, gp]\n"
                "design: {samples: 2000}\n",
    .default_model = "gp",
    .companion_model = "extra_trees",
    .starter = "inputs:\n"
               "  temperature: [20, 80]\n"
               "  tool: [small, large]\n"
               "outputs: [quality]\n",
};
