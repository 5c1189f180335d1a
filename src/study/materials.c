/* Which card each of a study's materials gets. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "study/study.h"

static void add_material(ams_arena *arena, const ams_study *study, double code,
                         ams_labels *materials) {
    if (!isnan(code))
        ams_labels_put(arena, materials, code, ams_labels_text(study->data.labels, code));
}

ams_labels ams_study_list_materials(ams_arena *arena, const ams_study *study, size_t row_count,
                                    ams_matrix settings) {
    const int input = study->schema.material;
    ams_labels materials = {};
    if (input == AMS_NONE)
        return materials;
    for (size_t i = 0; i < row_count; i++)
        add_material(arena, study, ams_row(study->data.x, i)[input], &materials);
    add_material(arena, study, study->schema.inputs[input].fill, &materials);
    for (const double *level = study->schema.inputs[input].levels; level && !isnan(*level); level++)
        add_material(arena, study, *level, &materials);
    for (size_t i = 0; i < settings.rows; i++)
        add_material(arena, study, ams_row(settings, i)[input], &materials);
    return materials;
}

void ams_study_assign_own_card(ams_arena *arena, ams_study *study) {
    ams_labels *materials = &study->schema.own_card_materials;
    *materials = ams_study_list_materials(arena, study, study->data.own, (ams_matrix){});
    char *stem = basename(ams_format(arena, "%s", study->physics.material));
    if (strrchr(stem, '.'))
        *strrchr(stem, '.') = '\0';
    ams_labels_add(arena, materials, stem);
}

const char *ams_study_find_card(const ams_study *study, double material_code) {
    const char *card = ams_physics_card_for(study->schema.process,
                                            ams_labels_text(study->data.labels, material_code));
    if (card && ams_label_code(card) == material_code)
        return card;
    return ams_schema_takes_own_card(&study->schema, &study->physics, material_code)
               ? study->physics.material
               : nullptr;
}
