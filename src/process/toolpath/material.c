#include "process/toolpath/material.h"

#include <string.h>

#include "base/text.h"
#include "process/physics.h"
#include "process/toolpath/toolpath.h"

/* A grade such as "PLA-CF" or "PETG HF" has the card of its first word. */
static const char *find_card(const char *material) {
    AMS_SCRATCH(scratch);
    material += strspn(material, "\"");
    const char *card = ams_physics_card_for(&ams_toolpath_process, material);
    const char *polymer = ams_format(scratch, "%.*s", (int)strcspn(material, "-_ +"), material);
    card = card ? card : ams_physics_card_for(&ams_toolpath_process, polymer);
    return card && strcmp(card, ams_toolpath_process.default_card) != 0 ? card : nullptr;
}

ams_status ams_toolpath_select_card(const ams_gcode *gcode, const ams_node *physics,
                                    const char **card, ams_error *err) {
    AMS_SCRATCH(scratch);
    *card = gcode->material && !gcode->mixes_materials ? find_card(gcode->material) : nullptr;
    if (*card)
        return AMS_OK;
    bool is_complete = true;
    for (size_t i = TOOLPATH_CONDUCTIVITY; i <= TOOLPATH_WLF_REFERENCE; i++)
        is_complete &= ams_node_get(physics, ams_toolpath_parameters[i].name) != nullptr;
    *card = ams_toolpath_process.default_card;
    if (is_complete)
        return AMS_OK;
    const char *reason = !gcode->material ? "does not state its material"
                         : gcode->mixes_materials
                             ? "prints its part in several materials, and one must stand for all"
                             : ams_format(scratch, "is in %s, which has no card", gcode->material);
    return ams_fail(err, AMS_BAD_INPUT,
                    "%s %s; give it with --set physics.material=NAME, which is abs, asa, pa, pc, "
                    "petg, pla, generic or a card of your own",
                    gcode->name, reason);
}
