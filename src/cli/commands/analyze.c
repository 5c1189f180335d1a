#include "cli/cli.h"
#include "parallel/progress.h"
#include "process/toolpath/analysis.h"

static void show_progress(void *progress, size_t done_count, size_t element_count) {
    const double fraction = (double)done_count / (double)element_count;
    ams_progress_show(progress, (ams_progress_counts){done_count, element_count, fraction});
}

static ams_status write_table(ams_arena *arena, ams_analysis_table table, ams_error *err) {
    ams_csv_writer *writer = ams_output_create_writer(arena, AMS_PLAIN_CSV);
    for (size_t j = 0; j < table.values.cols; j++)
        ams_csv_put_text(writer, table.columns[j]);
    if (table.names)
        ams_csv_put_text(writer, "name");
    ams_csv_end_row(writer);
    for (size_t i = 0; i < table.values.rows; i++) {
        for (size_t j = 0; j < table.values.cols; j++)
            ams_csv_put_number(writer, ams_row(table.values, i)[j], AMS_RESULT_DIGITS);
        if (table.names)
            ams_csv_put_text(writer, table.names[i]);
        ams_csv_end_row(writer);
    }
    return ams_csv_finish(writer, err);
}

ams_status ams_command_analyze(ams_arena *arena, ams_communicator *, const ams_arguments *arguments,
                               ams_error *err) {
    size_t table = 0;
    if (arguments->table)
        AMS_TRY(ams_analysis_find_table(arguments->table, &table, err));
    if (arguments->output)
        AMS_TRY(ams_analysis_check_output(arguments->output, err));
    ams_progress progress = ams_progress_start("analyze");
    progress.unit = "elements";
    const ams_analysis_options options = {arguments->assignments.items,
                                          arguments->assignments.count, show_progress, &progress};
    ams_analysis analysis;
    AMS_TRY(ams_analysis_run(arena, arguments->operands.items[0], &options, &analysis, err));
    const size_t element_count = analysis.part.mesh.element_count;
    ams_progress_end(&progress, (ams_progress_counts){element_count, element_count, 1});
    for (size_t i = 0; i < analysis.note_count; i++)
        ams_note("%s", analysis.notes[i]);
    if (!arguments->table && analysis.part.object_count > 1)
        ams_note_info("`--table objects` gives the weakest layer of each of the %zu objects",
                      analysis.part.object_count);
    if (arguments->output)
        AMS_TRY(ams_analysis_save(&analysis, arguments->output, err));
    return write_table(arena, ams_analysis_create_table(arena, &analysis, table), err);
}
