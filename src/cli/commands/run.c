#include <string.h>

#include "base/cancellation.h"
#include "base/text.h"
#include "cli/cli.h"
#include "run/run.h"

static const char *default_output(ams_arena *arena, const char *study) {
    const char *name = strcmp(study, "-") == 0 ? "study" : basename(study);
    const char *dot = strrchr(name, '.');
    return ams_format(arena, "%.*s.h5", dot && dot > name ? (int)(dot - name) : -1, name);
}

static ams_status read_study(ams_arena *arena, const ams_arguments *arguments,
                             ams_run_request *request, ams_error *err) {
    const ams_overrides overrides = ams_arguments_overrides(arguments);
    const ams_study *study;
    AMS_TRY(ams_study_load(arena, arguments->operands.items[0], overrides, &study, err));
    ams_note_simulated(study);
    ams_note_unused(study);
    if (ams_study_is_sweep(study))
        ams_note_uncalibrated(&study->physics);
    request->study = study;
    return AMS_OK;
}

static ams_status note_failures(ams_arena *arena, const char *path, ams_error *err) {
    ams_results results;
    AMS_TRY(ams_results_open_store(arena, path, &results, err));
    for (size_t i = 0; i < results.plan.count; i++) {
        const ams_planned_table *table = &results.plan.tables[i];
        ams_stored_table *stored;
        size_t failed;
        const char *reason;
        AMS_TRY(ams_plan_find(results.store, table->path, table->count, &stored, err));
        AMS_TRY(ams_table_failures(arena, stored, &failed, &reason, err));
        if (failed > 0)
            ams_note("%s: %zu of %zu tasks failed; the first: %s",
                     ams_plan_title(arena, results.study, table), failed, table->count, reason);
    }
    return AMS_OK;
}

/* A fit that failed has been reported already, so it is no error here. */
static void note_outliers(ams_arena *arena, const char *path) {
    ams_results *results;
    ams_choice choice;
    ams_error ignored;
    if (ams_results_open(arena, path, &results, &ignored) == AMS_OK && !results->migrated &&
        ams_results_choose(arena, results, nullptr, (ams_matrix){}, &choice, &ignored) == AMS_OK)
        ams_note_outliers(results->study, ams_results_list_outliers(arena, results, &choice));
}

ams_status ams_command_run(ams_arena *arena, ams_communicator *communicator,
                           const ams_arguments *arguments, ams_error *err) {
    const double start = ams_seconds();
    const bool leads = ams_communicator_get_rank(communicator) == 0;
    const char *path =
        arguments->output ? arguments->output : default_output(arena, arguments->operands.items[0]);
    if (!*path || strcmp(path, "-") == 0)
        return ams_fail(err, AMS_BAD_INPUT, "-o is '%s'; name a file, such as out.h5", path);
    ams_run_request request = {.update = arguments->update};
    bool finished_before = false;
    AMS_TRY(ams_communicator_reduce_status(
        communicator, leads ? read_study(arena, arguments, &request, err) : AMS_OK, err));
    AMS_TRY(ams_run(communicator, path, &request, &finished_before, err));
    if (!leads)
        return AMS_OK;
    AMS_TRY(note_failures(arena, path, err));
    if (request.study &&
        request.study->models[request.study->model_count - 1].configs->member_count > 0)
        note_outliers(arena, path);
    if (finished_before)
        ams_note_info("%s is already finished", path);
    else
        ams_note_info("finished in %.1f s; `amstudy summary %s` shows the results",
                      ams_seconds() - start, path);
    return AMS_OK;
}
