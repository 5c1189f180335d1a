/* Inputs that name files, and the material that those files state. */
#include <math.h>
#include <string.h>

#include "study/loading.h"

ams_status ams_study_read_label(ams_arena *arena, const ams_schema *schema, ams_labels *labels,
                                size_t input, const char *text, const char *origin, double *code,
                                ams_error *err) {
    if (!schema->inputs[input].column.is_file) {
        *code = ams_study_label(arena, schema, labels, input, text);
        return AMS_OK;
    }
    AMS_TRY(ams_file_set_resolve(schema->files, text, origin, code, err));
    ams_labels_put(arena, labels, *code, ams_file_set_find(schema->files, *code)->name);
    return AMS_OK;
}

ams_status ams_study_select_card(ams_arena *arena, const ams_study *study, ams_node *tree,
                                 ams_error *err) {
    const ams_schema *schema = &study->schema;
    const ams_file_set *files = schema->files;
    const ams_node *physics = ams_node_get(tree, "physics");
    const ams_matrix x = study->data.x;
    if (files->count == 0 || ams_node_get(physics, "material") || ams_node_get(physics, "from") ||
        (x.rows > 0 && ams_matrix_stats(x, (size_t)schema->material).count == x.rows))
        return AMS_OK;
    const char *first, *card;
    AMS_TRY(schema->process->select_card(&files->items[0].file, physics, &first, err));
    for (size_t i = 1; i < files->count; i++) {
        AMS_TRY(schema->process->select_card(&files->items[i].file, physics, &card, err));
        if (strcmp(card, first) != 0)
            return ams_fail(err, AMS_BAD_INPUT,
                            "%s is in %s, and %s in %s; give each row's `material`, or one "
                            "physics.material for all",
                            files->items[0].file.name, first, files->items[i].file.name, card);
    }
    ams_node_put_path(arena, tree, "physics.material", ams_node_create_text(arena, first));
    return AMS_OK;
}

/* The card of the file that has `code`, or null if it states none. */
static const char *find_file_card(const ams_schema *schema, double code) {
    const ams_file *file = ams_file_set_find(schema->files, code);
    const char *card;
    ams_error unknown;
    return file && schema->process->select_card(file, nullptr, &card, &unknown) == AMS_OK ? card
                                                                                          : nullptr;
}

/* A card that the user chose for the study's first file also serves others of that file's type. */
static ams_status check_file_material(const ams_study *study, double code, ams_error *err) {
    const ams_schema *schema = &study->schema;
    const char *card = find_file_card(schema, code);
    if (!card || (study->physics.card && strcmp(card, study->physics.card) == 0))
        return AMS_OK;
    const char *first = find_file_card(schema, schema->files->items[0].code);
    if (!first || strcmp(card, first) == 0)
        return AMS_OK;
    return ams_fail(err, AMS_BAD_INPUT,
                    "%s is in %s, but the study is of %s; slice it for that material, or give its "
                    "`material`",
                    ams_file_set_find(schema->files, code)->name, card, study->physics.material);
}

ams_status ams_study_check_file_materials(const ams_study *study, ams_matrix settings,
                                          ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_schema *schema = &study->schema;
    ams_hash_map checked = {};
    for (size_t input = 0; input < schema->input_count; input++)
        for (size_t i = 0; schema->inputs[input].column.is_file && i < settings.rows; i++) {
            const double *setting = ams_row(settings, i);
            if (isnan(setting[schema->material]) &&
                ams_hash_map_insert(scratch, &checked, ams_hash_add_numbers(0, setting + input, 1),
                                    i) == i)
                AMS_TRY(check_file_material(study, setting[input], err));
        }
    return AMS_OK;
}
