#include "process/toolpath/print.h"

#include "process/toolpath/toolpath.h"

void ams_weld_sums_add(ams_weld_sums *sums, ams_weld_sums more) {
    sums->area_mm2 += more.area_mm2;
    sums->substrate_sum += more.substrate_sum;
    sums->healing_sum += more.healing_sum;
}

double ams_weld_sums_get_substrate_c(ams_weld_sums sums) {
    return sums.area_mm2 > 0 ? sums.substrate_sum / sums.area_mm2 : NAN;
}

double ams_weld_sums_get_weld_time_s(ams_weld_sums sums) {
    return sums.area_mm2 > 0 ? pow(sums.healing_sum / sums.area_mm2, 4) : NAN;
}

static ams_status resolve_physics(const ams_gcode *gcode, const double *values,
                                  ams_toolpath_physics *physics, ams_error *err) {
    const double air_c = !isnan(values[TOOLPATH_AIR_TEMP]) ? values[TOOLPATH_AIR_TEMP]
                         : gcode->chamber_temp_c > 0       ? gcode->chamber_temp_c
                                                           : values[TOOLPATH_ROOM_TEMP];
    const double bed_c = !isnan(values[TOOLPATH_BED_TEMP]) ? values[TOOLPATH_BED_TEMP]
                         : gcode->bed_temp_c == 0          ? air_c
                                                           : gcode->bed_temp_c;
    if (isnan(bed_c))
        return ams_fail(err, AMS_BAD_INPUT,
                        "%s does not state its bed temperature; give it, as in --set "
                        "physics.bed_temp_c=60",
                        gcode->name);
    const double max_c = ams_toolpath_parameters[TOOLPATH_BED_TEMP].allowed.hi;
    if (bed_c > max_c || air_c > max_c)
        return ams_fail(
            err, AMS_BAD_INPUT,
            "%s heats the bed to %g °C and the chamber to %g °C, above the limit of %g; "
            "set physics.bed_temp_c and physics.air_temp_c",
            gcode->name, bed_c, air_c, max_c);
    *physics = (ams_toolpath_physics){
        .conductivity = values[TOOLPATH_CONDUCTIVITY],
        .volumetric_capacity = values[TOOLPATH_DENSITY] * values[TOOLPATH_HEAT_CAPACITY],
        .h_air = values[TOOLPATH_H_AIR],
        .h_fan = values[TOOLPATH_H_FAN],
        .emissivity = values[TOOLPATH_EMISSIVITY],
        .contact_resistance = values[TOOLPATH_CONTACT_RESISTANCE],
        .bed_resistance = values[TOOLPATH_BED_RESISTANCE],
        .air_c = air_c,
        .bed_c = bed_c,
        .wlf = {values[TOOLPATH_WLF_C1], values[TOOLPATH_WLF_C2], values[TOOLPATH_WLF_REFERENCE],
                values[TOOLPATH_GLASS_TEMP]},
        .tolerance_k = values[TOOLPATH_TOLERANCE]};
    return AMS_OK;
}

static ams_status list_nozzle_temperatures(const ams_part *part, double override_c, float *nozzle_c,
                                           ams_error *err) {
    const ams_range allowed = ams_toolpath_parameters[TOOLPATH_NOZZLE_TEMP].allowed;
    for (size_t i = 0; i < part->mesh.element_count; i++) {
        const ams_gcode_road *road = &part->gcode.roads[part->mesh.elements[i].first_bead];
        nozzle_c[i] = isnan(override_c) ? road->nozzle_temp_c : (float)override_c;
        if (!ams_within(nozzle_c[i], allowed))
            return ams_fail(err, AMS_BAD_INPUT,
                            "%s does not state a nozzle temperature from %g to %g °C for layer %u; "
                            "give it, as in --set physics.nozzle_temp_c=230",
                            part->gcode.name, allowed.lo, allowed.hi, road->layer + 1);
    }
    return AMS_OK;
}

static double get_time(const ams_part *part, const double *move_start_s, uint32_t road,
                       double fraction) {
    const double *start = move_start_s + part->gcode.roads[road].move;
    return start[0] + fraction * (start[1] - start[0]);
}

/* An element arrives halfway through the time in which the nozzle lays it. */
static void plan_arrivals(ams_arena *arena, const ams_part *part, double speed_factor,
                          ams_print *print) {
    print->move_start_s = ams_new(arena, double, part->gcode.move_count + 1);
    print->print_time_s = ams_gcode_plan_motion(&part->gcode, speed_factor, print->move_start_s);
    print->arrival_s = ams_new(arena, double, part->mesh.element_count);
    for (size_t i = 0; i < part->mesh.element_count; i++) {
        const ams_element *e = &part->mesh.elements[i];
        print->arrival_s[i] =
            (get_time(part, print->move_start_s, e->first_bead, e->first_fraction) +
             get_time(part, print->move_start_s, e->last_bead, e->last_fraction)) /
            2;
    }
}

static void schedule_fan(ams_arena *arena, const ams_gcode *gcode, const double *move_start_s,
                         double override_pct, ams_print_schedule *schedule) {
    const size_t count = isnan(override_pct) ? gcode->fan_change_count : 1;
    ams_fan_change *changes = ams_new(arena, ams_fan_change, count);
    for (size_t i = 0; i < count; i++)
        changes[i] = isnan(override_pct)
                         ? (ams_fan_change){move_start_s[gcode->fan_changes[i].move],
                                            gcode->fan_changes[i].fraction}
                         : (ams_fan_change){0, override_pct / 100};
    schedule->fan_changes = changes;
    schedule->fan_change_count = count;
}

static void sum_sections(ams_arena *arena, const ams_part *part, ams_print *print) {
    print->sections = ams_new(arena, ams_weld_sums, part->section_count);
    for (size_t i = 0; i < part->mesh.element_count; i++) {
        const double area = part->mesh.elements[i].weld_area;
        if (area > 0 && part->element_sections[i] != AMS_NO_SECTION)
            ams_weld_sums_add(&print->sections[part->element_sections[i]],
                              (ams_weld_sums){area, area * print->welds.substrate_c[i],
                                              area * sqrtf(sqrtf(print->welds.weld_time_s[i]))});
    }
}

ams_status ams_print_simulate(ams_arena *arena, const ams_part *part, const double *values,
                              const ams_heat_observer *observer, ams_print *print, ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t count = part->mesh.element_count;
    float *nozzle_c = ams_new(scratch, float, count);
    AMS_TRY(list_nozzle_temperatures(part, values[TOOLPATH_NOZZLE_TEMP], nozzle_c, err));
    AMS_TRY(resolve_physics(&part->gcode, values, &print->physics, err));
    plan_arrivals(arena, part, values[TOOLPATH_SPEED_FACTOR], print);
    ams_print_schedule schedule = {.arrival_s = print->arrival_s, .nozzle_c = nozzle_c};
    schedule_fan(scratch, &part->gcode, print->move_start_s, values[TOOLPATH_FAN], &schedule);
    print->welds = (ams_weld_results){ams_new(arena, float, count), ams_new(arena, float, count)};
    AMS_TRY(ams_toolpath_solve_heat(&part->mesh, &schedule, &print->physics, observer, print->welds,
                                    err));
    sum_sections(arena, part, print);
    return AMS_OK;
}

/* Of welds that never passed the glass temperature, the one on the coldest substrate is weakest. */
static void include_section(const ams_part *part, const ams_print *print, size_t index,
                            ams_print_extremes *extremes) {
    const double weld_time_s = ams_weld_sums_get_weld_time_s(print->sections[index]);
    const double substrate_c = ams_weld_sums_get_substrate_c(print->sections[index]);
    extremes->max_substrate_c = fmax(extremes->max_substrate_c, substrate_c);
    if (!extremes->weakest || weld_time_s < extremes->weld_time_s ||
        (weld_time_s == extremes->weld_time_s &&
         substrate_c <
             ams_weld_sums_get_substrate_c(print->sections[extremes->weakest - part->sections]))) {
        extremes->weakest = &part->sections[index];
        extremes->weld_time_s = weld_time_s;
    }
}

ams_print_extremes *ams_print_find_extremes(ams_arena *arena, const ams_part *part,
                                            const ams_print *print) {
    ams_print_extremes *extremes = ams_new(arena, ams_print_extremes, part->object_count + 1);
    for (size_t i = 0; i <= part->object_count; i++)
        extremes[i] = (ams_print_extremes){nullptr, NAN, NAN};
    for (size_t i = 0; i < part->section_count; i++)
        if (part->sections[i].may_be_weakest) {
            include_section(part, print, i, &extremes[part->sections[i].object]);
            include_section(part, print, i, &extremes[part->object_count]);
        }
    return extremes;
}
