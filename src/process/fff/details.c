/* Tables that look inside one part: every bond, and one bond's course. */
#include <math.h>
#include <string.h>

#include "process/fff/emulation.h"
#include "process/fff/fff.h"

static const char *const BOND_COLUMNS[] = {"layer",      "position", "dose_um",
                                           "neck_ratio", "porosity", nullptr};
static const char *const HISTORY_COLUMNS[] = {"time_s", "temperature_c", "neck_ratio", nullptr};

typedef struct {
    ams_block block;
    ams_thermal thermal;
    ams_toolpath path;
    double *doses; /* [contacts] */
} part;

static part lay_out(ams_arena *arena, const double *setting, const double *values) {
    part p;
    ams_fff_pose(setting, values, &p.block, &p.thermal);
    p.path = ams_block_toolpath(arena, &p.block);
    p.doses = ams_new(arena, double, p.path.contact_count);
    return p;
}

static ams_bonding one_bond(const double *setting, const double *values, double dose_m) {
    const ams_fff_print print = ams_fff_complete_setting(setting, values);
    return ams_fff_bond(&print, values, (ams_doses){&(double){fmax(0, dose_m)}, &(double){1}, 1});
}

/* Layers and positions count from 1, and the rows come in that order. */
static ams_status list_bonds(ams_arena *arena, ams_solver *solver, const double *setting,
                             const double *values, ams_matrix *rows, ams_error *err) {
    AMS_SCRATCH(scratch);
    const part p = lay_out(scratch, setting, values);
    AMS_TRY(ams_heat_solve((ams_heat *)solver, &p.path, &p.thermal, p.doses, nullptr, err));
    const size_t per_layer = p.block.roads_per_layer - 1;
    *rows = ams_matrix_zeros(arena, p.block.layers * per_layer, AMS_COUNT_OF(BOND_COLUMNS) - 1);
    for (size_t i = 0; i < p.path.contact_count; i++) {
        const ams_contact *contact = &p.path.contacts[i];
        if (!contact->bond)
            continue;
        const double dose_m = p.doses[i] / values[FFF_VISCOSITY];
        const ams_bonding bond = one_bond(setting, values, dose_m);
        const double row[] = {contact->layer + 1, contact->position + 1, dose_m * 1e6,
                              bond.neck_ratio, bond.porosity};
        memcpy(ams_row(*rows, contact->layer * per_layer + contact->position), row, sizeof row);
    }
    return AMS_OK;
}

static size_t middle_bond(const part *p) {
    const ams_contact *contact = p->path.contacts;
    while (!contact->bond || contact->layer != p->block.layers / 2 ||
           contact->position != (p->block.roads_per_layer - 1) / 2)
        contact++;
    return (size_t)(contact - p->path.contacts);
}

static ams_status follow_bond(ams_arena *arena, ams_solver *solver, const double *setting,
                              const double *values, ams_matrix *rows, ams_error *err) {
    AMS_SCRATCH(scratch);
    const part p = lay_out(scratch, setting, values);
    ams_bond_history history = {.arena = scratch, .contact = middle_bond(&p)};
    AMS_TRY(ams_heat_solve((ams_heat *)solver, &p.path, &p.thermal, p.doses, &history, err));
    *rows = ams_matrix_zeros(arena, history.rows.rows, AMS_COUNT_OF(HISTORY_COLUMNS) - 1);
    for (size_t i = 0; i < rows->rows; i++) {
        const double *sample = ams_row(history.rows, i);
        const double dose_m = sample[AMS_HISTORY_DOSE] / values[FFF_VISCOSITY];
        const double row[] = {sample[AMS_HISTORY_TIME_S], sample[AMS_HISTORY_TEMPERATURE_C],
                              one_bond(setting, values, dose_m).neck_ratio};
        memcpy(ams_row(*rows, i), row, sizeof row);
    }
    return AMS_OK;
}

const ams_detail ams_fff_details[FFF_DETAILS] = {
    {"bonds", "Print a row for each bond", BOND_COLUMNS, list_bonds},
    {"history", "Print one bond's temperature and neck over time", HISTORY_COLUMNS, follow_bond},
};
