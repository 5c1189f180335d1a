/* The HDF5 file of an analysis: a results file that has constants alone. */
#include <sys/stat.h>

#include "base/text.h"
#include "process/toolpath/analysis.h"
#include "store/store.h"

static const char SUMMARY_PATH[] = "/analysis/summary";

ams_status ams_analysis_check_output(const char *path, ams_error *err) {
    AMS_SCRATCH(scratch);
    struct stat status;
    ams_store *store;
    if (stat(path, &status) != 0 || (S_ISREG(status.st_mode) && status.st_size == 0) ||
        (ams_store_open(scratch, path, &store, err) == AMS_OK &&
         ams_store_has_path(store, SUMMARY_PATH)))
        return AMS_OK;
    return ams_fail(err, AMS_BAD_INPUT,
                    "%s exists and is not an analysis file, so it was left as it is; give -o "
                    "another name",
                    path);
}

ams_status ams_analysis_save(const ams_analysis *analysis, const char *path, ams_error *err) {
    AMS_SCRATCH(scratch);
    AMS_TRY(ams_analysis_check_output(path, err));
    const char *source = analysis->part.gcode.name, *material = analysis->physics.material;
    const char *physics = ams_yaml_emit(scratch, ams_physics_describe(scratch, &analysis->physics));
    const ams_constant texts[] = {
        {"/analysis/source", AMS_STRING, (void *)&source, 1, .cols = 1},
        {"/analysis/material", AMS_STRING, (void *)&material, 1, .cols = 1},
        {"/analysis/physics", AMS_STRING, (void *)&physics, 1, .cols = 1},
        {"/analysis/notes", AMS_STRING, (void *)analysis->notes, analysis->note_count, .cols = 1}};
    ams_constant *constants = nullptr;
    size_t count = 0;
    for (size_t i = 0; i < AMS_COUNT_OF(texts); i++)
        AMS_APPEND(scratch, constants, count, texts[i]);
    for (size_t i = 0; ams_analysis_table_names[i]; i++) {
        const ams_analysis_table table = ams_analysis_create_table(scratch, analysis, i);
        const ams_matrix values = table.values;
        const char *name = ams_format(scratch, "/analysis/%s", ams_analysis_table_names[i]);
        AMS_APPEND(scratch, constants, count,
                   (ams_constant){name,
                                  AMS_FLOAT64,
                                  values.at,
                                  values.rows,
                                  values.cols,
                                  {table.columns, nullptr, values.cols}});
        if (table.names)
            AMS_APPEND(scratch, constants, count,
                       (ams_constant){ams_format(scratch, "%s_names", name), AMS_STRING,
                                      (void *)table.names, values.rows, .cols = 1});
    }
    const ams_layout layout = {.constants = constants, .constant_count = count};
    return ams_store_create(path, &layout, nullptr, err);
}
