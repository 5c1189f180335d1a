/* What a user should know beside a command's table. */
#include "base/text.h"
#include "cli/cli.h"
#include "study/column_roles.h"

void ams_note_simulated(const ams_study *study) {
    if (study->simulated)
        ams_note("this study's data is simulated, not measured");
}

void ams_note_uncalibrated(const ams_physics *physics) {
    if (!physics->calibrated)
        ams_note("the physics is uncalibrated; `physics: {from: fit.h5}` takes fitted parameters");
}

void ams_note_materials(const ams_study *study, ams_matrix settings) {
    AMS_SCRATCH(scratch);
    const ams_labels materials =
        ams_study_list_materials(scratch, study, study->data.x.rows, settings);
    ams_words names = {};
    for (size_t i = 0; i < materials.count; i++)
        if (!ams_study_find_card(study, materials.items[i].code))
            AMS_APPEND(scratch, names.items, names.count, materials.items[i].text);
    if (names.count > 0)
        ams_note("materials without a card, which get the wide priors of %s (`physics: {material: "
                 "CARD.yaml}` gives yours one): %s",
                 study->schema.process->default_card, ams_join(scratch, names.items, names.count));
}

/* The headers that no binding reads and no `where` tests. */
static const char *unused_headers(ams_arena *arena, const ams_csv_layout *csv_layout,
                                  size_t binding_count, size_t derived_count) {
    ams_words unused = {0};
    for (size_t field = 0; field < csv_layout->header_count; field++) {
        bool used = !*csv_layout->headers[field] ||
                    csv_layout->headers[field] == csv_layout->grouping ||
                    (csv_layout->constants && *csv_layout->constants[field]);
        for (size_t i = 0; i < binding_count; i++)
            used |= csv_layout->bindings[i].field == (int)field;
        for (size_t i = 0; i < derived_count; i++)
            used |= csv_layout->derived_fields[i] == (int)field;
        if (!used)
            AMS_APPEND(arena, unused.items, unused.count, csv_layout->headers[field]);
    }
    return ams_join(arena, unused.items, unused.count);
}

/* Measurement error can take a value past its output's bounds, as a density past 100%. */
static void note_beyond_bounds(const ams_study *study) {
    const ams_matrix y = ams_matrix_slice(study->data.y, 0, study->data.own);
    for (size_t j = 0; j < y.cols; j++) {
        const ams_output *output = &study->schema.outputs[j];
        size_t count = 0;
        for (size_t i = 0; i < y.rows; i++)
            count += ams_row(y, i)[j] < output->bounds.lo || ams_row(y, i)[j] > output->bounds.hi;
        if (count > 0)
            ams_note("measurements of %s outside [%g, %g]: %zu. They are fitted as they are, and "
                     "the excess counts as measurement error; predictions stop at the bounds",
                     output->column.name, output->bounds.lo, output->bounds.hi, count);
    }
}

void ams_note_unused(const ams_study *study) {
    AMS_SCRATCH(scratch);
    const ams_data *data = &study->data;
    const size_t columns = data->x.cols + data->y.cols;
    const char *own =
        unused_headers(scratch, &data->csv_layout, columns, study->schema.derived_count);
    const char *related = unused_headers(scratch, &data->related_csv_layout, columns, 0);
    ams_note_materials(study, (ams_matrix){});
    if (*own)
        ams_note("columns left unused: %s (list them under inputs or outputs to use them)", own);
    if (*related)
        ams_note("related columns left unused: %s", related);
    note_beyond_bounds(study);
    if (data->pending.rows > 0)
        ams_note("rows that are pending, with no measurement yet: %zu", data->pending.rows);
    if (data->unmeasured > 0)
        ams_note("related rows left out for having no measurement: %zu", data->unmeasured);
    if (data->copies > 0)
        ams_note("related rows left out for repeating your own: %zu", data->copies);
    if (study->physics.calibrated && study->splits.count > 0)
        ams_note("the physics was calibrated beforehand; the scores hold only if that was on other "
                 "prints than these");
}

void ams_note_confounding(const ams_domain *domain) {
    AMS_SCRATCH(scratch);
    size_t count;
    const ams_confounding *confounded =
        ams_setting_structure_find_confounding(scratch, domain->schema, &domain->structure, &count);
    for (size_t i = 0; i < count; i++)
        ams_note("%s", confounded[i].message);
}

void ams_note_choice(const ams_results *results, const ams_choice *choice) {
    const ams_study *study = results->study;
    ams_note_simulated(study);
    if (ams_study_is_sweep(study)) {
        ams_note_uncalibrated(&study->physics);
        return;
    }
    for (size_t j = 0; j < study->schema.output_count; j++) {
        const ams_output_choice own = choice->outputs[j];
        for (size_t i = 0; i < own.models.count; i++)
            ams_note_info("%s comes from %s (%s)", study->schema.outputs[j].column.name,
                          study->models[own.models.items[i]].name,
                          i == 0 ? own.reason : "for the rows that those before it cannot answer");
        if (own.refusal)
            ams_note("%s", own.refusal);
    }
}

static bool is_column_missing(ams_matrix settings, size_t input) {
    for (size_t row = 0; row < settings.rows; row++)
        if (!isnan(ams_row(settings, row)[input]))
            return false;
    return settings.rows > 0;
}

void ams_note_unknown_inputs(const ams_study *study, ams_matrix settings) {
    AMS_SCRATCH(scratch);
    ams_words unknown = {0};
    for (size_t i = 0; i < settings.cols; i++)
        if (is_column_missing(settings, i) &&
            ams_matrix_stats(ams_matrix_slice(study->data.x, 0, study->data.own), i).count > 0)
            AMS_APPEND(scratch, unknown.items, unknown.count, study->schema.inputs[i].column.name);
    if (unknown.count > 0)
        ams_note("inputs that vary in the data, and here count as unknown: %s",
                 ams_join(scratch, unknown.items, unknown.count));
}

void ams_note_ignored(const ams_study *study, const ams_request *request) {
    AMS_SCRATCH(scratch);
    ams_note_materials(study, request->x);
    const char **filled = ams_new(scratch, const char *, request->csv.cols);
    for (size_t i = 0; i < request->csv.cols; i++)
        filled[i] = ams_field_is_empty(&request->csv, i) ? "" : request->csv.headers[i];
    const ams_csv_layout csv_layout = {
        .headers = filled, .header_count = request->csv.cols, .bindings = request->bindings};
    const char *ignored = unused_headers(scratch, &csv_layout, study->schema.input_count, 0);
    if (*ignored)
        ams_note("columns that are no input, and were only copied: %s", ignored);
    ams_note_unknown_inputs(study, request->x);
}

void ams_note_outliers(const ams_study *study, ams_outliers outliers) {
    AMS_SCRATCH(scratch);
    constexpr size_t max_notes = 10;
    size_t isolated_count = 0, note_count = 0;
    const ams_isolated_setting *isolated =
        outliers.count ? ams_study_find_isolated_settings(scratch, study, &isolated_count)
                       : nullptr;
    for (size_t i = 0; i < isolated_count && note_count++ < max_notes; i++)
        ams_note("line %d of the data: %s is %g, and all other rows have %g to %g, so the row is "
                 "left out; correct it, or declare a range that holds it",
                 study->data.lines[isolated[i].row],
                 study->schema.inputs[isolated[i].input].column.name,
                 ams_row(study->data.x, isolated[i].row)[isolated[i].input],
                 isolated[i].other_values.lo, isolated[i].other_values.hi);
    for (const ams_outlier *own = outliers.items; own != outliers.items + outliers.count; own++)
        if (!isnan(own->predicted) && note_count++ < max_notes)
            ams_note("line %d of the data: %s is %g, where the other rows predict %.4g, so it is "
                     "discounted; check it, or print that setting again",
                     study->data.lines[own->row], study->schema.outputs[own->output].column.name,
                     ams_row(study->data.y, own->row)[own->output], own->predicted);
    if (note_count > max_notes)
        ams_note("%zu more lines are discounted; `amstudy summary --table outliers` lists them",
                 note_count - max_notes);
}
