/* The arrival of an element: its contacts join the field, and the temperatures around it start its
 * weld column. */
#include "solvers/toolpath/solve.h"

constexpr float MM = 1e-3F;
constexpr float UNDISTURBED_WIDTHS = 3; /* how far ahead a layer warms its substrate */
constexpr float COLUMN_DURATION = AMS_COLUMN_STEPS * AMS_COLUMN_STEP;

/* The time in which heat diffuses over `distance_mm`. */
static float compute_diffusion_time(const ams_toolpath_solve *solve, float distance_mm) {
    const ams_toolpath_physics *physics = solve->physics;
    return distance_mm * distance_mm *
           (float)(MM * MM * physics->volumetric_capacity / physics->conductivity);
}

static float get_delay(const ams_toolpath_solve *solve, size_t earlier, size_t later) {
    return (float)(solve->schedule->arrival_s[later] - solve->schedule->arrival_s[earlier]);
}

void ams_deposition_prepare(ams_toolpath_solve *solve) {
    const ams_mesh *mesh = solve->mesh;
    for (size_t i = 0; i < mesh->element_count; i++) {
        const ams_element *element = &mesh->elements[i];
        solve->later[i].cover_delay_s =
            COLUMN_DURATION * compute_diffusion_time(solve, element->height);
        for (size_t c = element->first_contact; c < element[1].first_contact; c++) {
            const ams_element_contact *contact = &mesh->contacts[c];
            ams_later_contacts *later = &solve->later[contact->earlier];
            const float delay = get_delay(solve, contact->earlier, i);
            if (delay >= later->cover_delay_s)
                continue;
            if (contact->is_side) {
                later->side_area += contact->area;
                later->side_delay_sum += contact->area * delay;
            } else { /* its heat needs a quarter of the diffusion time to reach the weld */
                const float height = mesh->elements[contact->earlier].height;
                later->cover_delay_s =
                    fminf(later->cover_delay_s, delay + compute_diffusion_time(solve, height) / 4);
            }
        }
    }
}

static float get_rate(const ams_toolpath_solve *solve, size_t element) {
    const uint32_t node = solve->mesh->layout->nodes[element];
    const bool active = solve->slots[node / AMS_BLOCK_LANES].level < AMS_INACTIVE;
    return active ? solve->field.blocks[node / AMS_BLOCK_LANES].rate[node % AMS_BLOCK_LANES] : 0;
}

static float interpolate_temperature(const ams_toolpath_solve *solve, size_t element,
                                     double time_s) {
    const uint32_t node = solve->mesh->layout->nodes[element];
    const double offset_s = time_s - solve->field.blocks[node / AMS_BLOCK_LANES].clock_s;
    return (float)(solve->field.nodes[node].temp_c + get_rate(solve, element) * offset_s);
}

/* The heat flow from `node` to the air, at its present temperature, per exposed area. */
static float compute_air_flux(const ams_toolpath_solve *solve, uint32_t node) {
    const float temp_c = (float)solve->field.nodes[node].temp_c;
    const float h = AMS_SURFACE_COEFFICIENT(solve->physics, solve->fan, temp_c + AMS_KELVIN_OFFSET);
    const float film =
        solve->field.blocks[node / AMS_BLOCK_LANES].film_resistance[node % AMS_BLOCK_LANES];
    return h / (1 + h * film) * (temp_c - (float)solve->physics->air_c);
}

/* 1 for parallel roads, falling to 0 as they cross by more than about 40 degrees. */
static float compute_alignment(const ams_element *a, const ams_element *b) {
    const float ax = a->x1 - a->x0, ay = a->y1 - a->y0, bx = b->x1 - b->x0, by = b->y1 - b->y0;
    const float dot = ax * bx + ay * by;
    const float square = dot * dot / ((ax * ax + ay * ay) * (bx * bx + by * by) + 1e-20F);
    return square * square * square * square;
}

static bool continues_road(const ams_mesh *mesh, size_t element, size_t next) {
    if (next >= mesh->element_count)
        return false;
    const ams_element *a = &mesh->elements[AMS_MIN(element, next)], *b = a + 1;
    return a->layer == b->layer && fabsf(a->x1 - b->x0) + fabsf(a->y1 - b->y0) < a->width &&
           compute_alignment(a, b) > 0.5F;
}

static void extrapolate_surface(const ams_toolpath_solve *solve, uint32_t upper,
                                ams_surface *surface) {
    const float delay = get_delay(solve, surface->last_cover - 1, upper);
    const float span = fabsf(surface->temp_c - (float)solve->physics->air_c) + 1;
    const float damping = 1 / (1 + fabsf(surface->rate) * delay / span);
    surface->temp_c += AMS_MIN(surface->rate, 0) * delay * damping;
    surface->rate *= damping * damping;
}

/* With one node in each layer, conduction from the top layer comes an eighth of a diffusion time
 * late. */
static ams_surface sample_element(const ams_toolpath_solve *solve, uint32_t lower, uint32_t upper) {
    const float rate = get_rate(solve, lower);
    const float lag_s = compute_diffusion_time(solve, solve->mesh->elements[lower].height) / 8;
    const float temp_c = interpolate_temperature(solve, lower, solve->schedule->arrival_s[upper]);
    const uint32_t node = solve->mesh->layout->nodes[lower], lane = node % AMS_BLOCK_LANES;
    const ams_field_block *block = &solve->field.blocks[node / AMS_BLOCK_LANES];
    const float conduction_rate =
        rate + compute_air_flux(solve, node) * block->exposed_area[lane] / block->capacity[lane];
    return (ams_surface){temp_c + AMS_MIN(conduction_rate, 0) * lag_s, rate, lower, upper + 1};
}

/* The surface of `lower` as it would be without the layer that is crossing it. The field spreads
 * that layer's heat ahead by an element's length, so this samples the same road further ahead. Near
 * the road's end, it continues the surface of the element that was just covered. */
static ams_surface sample_ahead(const ams_toolpath_solve *solve, uint32_t lower, uint32_t upper) {
    const ams_mesh *mesh = solve->mesh;
    ams_surface surface = sample_element(solve, lower, upper);
    for (int step = -1; step <= 1; step += 2) {
        float gap_mm = 0;
        for (uint32_t at = lower; continues_road(mesh, at, at + step);) {
            at += step;
            if (solve->surfaces[at].last_cover > 0) {
                if (gap_mm == 0) {
                    surface = solve->surfaces[at];
                    extrapolate_surface(solve, upper, &surface);
                }
                break;
            }
            if (gap_mm >= UNDISTURBED_WIDTHS * mesh->elements[lower].width)
                return sample_element(solve, at, upper);
            gap_mm += mesh->elements[at].length;
        }
    }
    return surface;
}

/* Returns the temperature of the part of `lower` that `upper` is about to cover. Heat from earlier
 * covers crosses the width of `lower` quickly, but does not travel along its length. */
static float sample_surface(ams_toolpath_solve *solve, uint32_t lower, uint32_t upper,
                            float alignment) {
    ams_surface *surface = &solve->surfaces[lower];
    if (surface->last_cover == 0) {
        *surface = alignment < 0.5F ? sample_ahead(solve, lower, upper)
                                    : sample_element(solve, lower, upper);
    } else {
        extrapolate_surface(solve, upper, surface);
        const float delay = get_delay(solve, surface->last_cover - 1, upper);
        const float mixing_s =
            compute_diffusion_time(solve, solve->mesh->elements[lower].width / 2);
        if (upper - surface->last_cover > 1) /* the last cover was not the same pass */
            surface->temp_c += (sample_element(solve, lower, upper).temp_c - surface->temp_c) *
                               alignment * delay * delay / (delay * delay + mixing_s * mixing_s);
    }
    surface->last_cover = upper + 1;
    return surface->temp_c;
}

/* Means by area over an element's contacts. */
typedef struct {
    float lower_area, lower_c, crossing_share;
    float side_area, side_c, side_age_s;
} surroundings;

/* Over crossing roads, the field cools a new road too fast, since each of those roads is a sink of
 * an element's length. While the neighbour is recent, this takes its temperature from the solution
 * for a layer on a half-space, less what goes to the bed, to the air and sideways. */
static void correct_side_temperature(const ams_toolpath_solve *solve, uint32_t index,
                                     surroundings *s) {
    const ams_element *element = &solve->mesh->elements[index];
    const float nozzle_c = solve->schedule->nozzle_c[index];
    const float depth =
        sqrtf(1 + (float)M_PI * s->side_age_s / compute_diffusion_time(solve, element->height));
    const float across = s->side_age_s / compute_diffusion_time(solve, element->width);
    const float biot =
        AMS_SURFACE_COEFFICIENT(solve->physics, solve->fan, s->lower_c + AMS_KELVIN_OFFSET) *
        element->height * MM / (float)solve->physics->conductivity;
    const float bed_mm =
        element->z - element->height / 2 +
        (float)(solve->physics->bed_resistance * solve->physics->conductivity) / MM;
    const float bed_fourier = s->side_age_s / compute_diffusion_time(solve, AMS_MIN(bed_mm, 1e3F));
    const float share = 1 / (sqrtf(1 + 3 * bed_fourier * bed_fourier) * depth *
                             (1 + biot * (depth - 1)) * (1 + across / (1 + 3 * across)));
    const float weight = s->crossing_share / (1 + across * across / 25);
    s->side_c += weight * (s->lower_c + (nozzle_c - s->lower_c) * share - s->side_c);
}

static surroundings sample_surroundings(ams_toolpath_solve *solve, uint32_t index) {
    const ams_mesh *mesh = solve->mesh;
    const ams_element *element = &mesh->elements[index];
    surroundings s = {};
    for (size_t c = element->first_contact; c < element[1].first_contact; c++) {
        const ams_element_contact *contact = &mesh->contacts[c];
        if (contact->is_side) {
            s.side_area += contact->area;
            s.side_age_s += contact->area * get_delay(solve, contact->earlier, index);
            s.side_c += contact->area * interpolate_temperature(solve, contact->earlier,
                                                                solve->schedule->arrival_s[index]);
            continue;
        }
        const float alignment = compute_alignment(element, &mesh->elements[contact->earlier]);
        const float temp_c = sample_surface(solve, contact->earlier, index, alignment);
        if (element->weld_area == 0 || ams_contact_is_weld(mesh, element, contact)) {
            s.lower_area += contact->area;
            s.lower_c += contact->area * temp_c;
            s.crossing_share += contact->area * (1 - alignment);
        }
    }
    s.lower_c /= s.lower_area;
    s.crossing_share /= s.lower_area;
    s.side_c /= AMS_MAX(s.side_area, 1e-20F);
    s.side_age_s /= AMS_MAX(s.side_area, 1e-20F);
    if (s.lower_area > 0 && s.side_area > 0)
        correct_side_temperature(solve, index, &s);
    return s;
}

static float get_side_count(const ams_element *element, float area) {
    return AMS_MIN(area / (element->length * element->height), 2);
}

/* The road beside an element warms the substrate ahead of it, by the share of its excess that has
 * diffused one height down and one width across. The field omits that heat where the substrate's
 * roads cross, and has it too late where they are parallel. The constants are fitted to the
 * resolved solutions of tests/bench/toolpath_accuracy.py. */
static float compute_preheat(const ams_toolpath_solve *solve, const ams_element *element,
                             const surroundings *s) {
    const float down = s->side_age_s / compute_diffusion_time(solve, element->height);
    const float across = s->side_age_s / compute_diffusion_time(solve, element->width);
    const float omitted = s->crossing_share + (1 - s->crossing_share) * 0.55F / (1 + 2 * across);
    return omitted * AMS_MIN(get_side_count(element, s->side_area), 1) * down / (down + 0.45F) *
           across / (across + 0.4F) * AMS_MAX(s->side_c - s->lower_c, 0);
}

static void describe_lower_layers(ams_toolpath_solve *solve, uint32_t index, const surroundings *s,
                                  size_t lane) {
    const ams_element *elements = solve->mesh->elements;
    ams_weld_columns *columns = solve->columns;
    uint32_t lower = elements[index].below;
    const float preheat_k = solve->results.substrate_c[index] - s->lower_c;
    float temp_c = solve->results.substrate_c[index];
    columns->layer_count[lane] = 1;
    for (int layer = 0; layer < AMS_COLUMN_LAYERS; layer++) {
        if (layer == 1)
            lower = solve->surfaces[lower].reference;
        if (layer > 0 && elements[lower].below != AMS_NO_ELEMENT) {
            lower = elements[lower].below;
            temp_c = interpolate_temperature(solve, lower, solve->schedule->arrival_s[index]) +
                     preheat_k / (float)(1 << layer);
            columns->layer_count[lane]++;
        }
        columns->layer_c[layer][lane] = temp_c;
        columns->layer_side_count[layer][lane] =
            get_side_count(&elements[lower], elements[lower].side_area);
    }
    columns->on_bed[lane] = elements[lower].on_bed;
}

static void queue_column(ams_toolpath_solve *solve, uint32_t index, const surroundings *s) {
    const ams_element *element = &solve->mesh->elements[index];
    const ams_toolpath_physics *physics = solve->physics;
    const ams_later_contacts *later = &solve->later[index];
    ams_weld_columns *columns = solve->columns;
    const size_t lane = solve->column_count++;
    const float time_unit = compute_diffusion_time(solve, element->height);
    const float resistance_unit = element->height * MM / (float)physics->conductivity;
    const float nozzle_c = solve->schedule->nozzle_c[index];
    const float surface_k = (nozzle_c + s->lower_c) / 2 + AMS_KELVIN_OFFSET;
    const float early_count = get_side_count(element, s->side_area);
    solve->column_elements[lane] = index;
    columns->nozzle_c[lane] = nozzle_c;
    columns->width[lane] = element->width / element->height;
    columns->duration[lane] = later->cover_delay_s / time_unit;
    columns->biot[lane] =
        AMS_SURFACE_COEFFICIENT(physics, solve->fan, surface_k) * resistance_unit + 1e-12F;
    columns->resistance[lane] = (float)physics->contact_resistance / resistance_unit;
    columns->bed_resistance[lane] = (float)physics->bed_resistance / resistance_unit;
    columns->early_side_count[lane] = early_count;
    columns->early_side_c[lane] = s->side_c;
    columns->early_side_age[lane] = s->side_age_s / time_unit;
    columns->late_side_count[lane] =
        AMS_MIN(get_side_count(element, later->side_area), 2 - early_count);
    columns->late_side_delay[lane] =
        later->side_delay_sum / AMS_MAX(later->side_area, 1e-20F) / time_unit;
    describe_lower_layers(solve, index, s, lane);
    const ams_heat_observer *observer = solve->observer;
    if (solve->column_count == AMS_BLOCK_LANES ||
        (observer->report_interface && observer->probed_element == index))
        ams_deposition_flush(solve);
}

void ams_deposition_flush(ams_toolpath_solve *solve) {
    const ams_toolpath_physics *physics = solve->physics;
    const ams_heat_observer *observer = solve->observer;
    const ams_weld_columns *columns = solve->columns;
    solve->solve_columns(solve->columns, &physics->wlf, (float)physics->air_c,
                         (float)physics->bed_c);
    for (size_t lane = 0; lane < solve->column_count; lane++) {
        const uint32_t index = solve->column_elements[lane];
        const float time_unit = compute_diffusion_time(solve, solve->mesh->elements[index].height);
        solve->results.weld_time_s[index] = columns->weld_time[lane] * time_unit;
        if (!observer->report_interface || observer->probed_element != index)
            continue;
        for (int i = 0;
             i <= AMS_COLUMN_STEPS && (float)i * AMS_COLUMN_STEP <= columns->duration[lane]; i++)
            observer->report_interface(observer->context, (float)i * AMS_COLUMN_STEP * time_unit,
                                       columns->interface_c[i][lane]);
    }
    solve->column_count = 0;
}

/* The node's clock is not the arrival, so the pending heat corrects the air loss for the
 * difference. */
static void attach_contact(ams_toolpath_solve *solve, uint32_t node, uint32_t other,
                           float conductance, float area, double arrival_s) {
    ams_field_block *block = &solve->field.blocks[node / AMS_BLOCK_LANES];
    const size_t lane = node % AMS_BLOCK_LANES, column = solve->contact_counts[node]++;
    block->columns[column].nodes[lane] = other;
    block->columns[column].conductance[lane] = conductance;
    block->column_count = AMS_MAX(block->column_count, (uint32_t)column + 1);
    block->conductance_sum[lane] += conductance;
    const float covered = AMS_MIN(area, block->exposed_area[lane]);
    block->exposed_area[lane] -= covered;
    const ams_node_state *nodes = solve->field.nodes;
    block->absorbed_heat[lane] += conductance * (ams_node_integrate(&nodes[other], arrival_s) -
                                                 ams_node_integrate(&nodes[node], arrival_s));
    const double saved_heat =
        covered * compute_air_flux(solve, node) * (block->clock_s - arrival_s);
    block->pending_heat[lane] += (float)saved_heat;
    if (solve->observer->energy)
        solve->observer->energy->to_air -= saved_heat;
}

static void initialize_node(ams_toolpath_solve *solve, uint32_t index) {
    const ams_element *element = &solve->mesh->elements[index];
    const ams_toolpath_physics *physics = solve->physics;
    const uint32_t *nodes = solve->mesh->layout->nodes, node = nodes[index];
    ams_field_block *block = &solve->field.blocks[node / AMS_BLOCK_LANES];
    const size_t lane = node % AMS_BLOCK_LANES;
    const double arrival_s = solve->schedule->arrival_s[index];
    if (lane == 0) {
        solve->slots[node / AMS_BLOCK_LANES].parity = element->layer % 2;
        block->origin_s = block->weld_clock_s = arrival_s;
    }
    ams_schedule_wake(solve, node / AMS_BLOCK_LANES, 0);
    const float width = element->width * MM, height = element->height * MM;
    const float length = element->length * MM, k = (float)physics->conductivity;
    const float bed_area = element->on_bed ? length * width : 0;
    const double nozzle_c = solve->field.nodes[node].temp_c = solve->schedule->nozzle_c[index];
    block->capacity[lane] = (float)physics->volumetric_capacity * length * width * height;
    block->bed_conductance[lane] = bed_area / (height / 2 / k + (float)physics->bed_resistance);
    block->exposed_area[lane] = 2 * length * (width + height) - bed_area;
    block->film_resistance[lane] = (width + height) / 12 / k;
    if (element->weld_area > 0) {
        block->below[lane] = nodes[element->below];
        block->weld_start[lane] =
            (float)(arrival_s - block->origin_s) + solve->later[index].cover_delay_s;
    }
    const double lead_s = block->clock_s - arrival_s;
    const double air_heat = block->exposed_area[lane] * compute_air_flux(solve, node) * lead_s;
    const double bed_heat = block->bed_conductance[lane] * (nozzle_c - physics->bed_c) * lead_s;
    block->pending_heat[lane] = (float)(-air_heat - bed_heat);
    ams_energy_balance *energy = solve->observer->energy;
    if (energy) {
        energy->deposited += block->capacity[lane] * (nozzle_c - physics->air_c);
        energy->to_air += air_heat;
        energy->to_bed += bed_heat;
    }
}

static void attach_contacts(ams_toolpath_solve *solve, uint32_t index) {
    const ams_mesh *mesh = solve->mesh;
    const ams_element *element = &mesh->elements[index];
    const ams_toolpath_physics *physics = solve->physics;
    const double arrival_s = solve->schedule->arrival_s[index];
    for (size_t c = element->first_contact; c < element[1].first_contact; c++) {
        const ams_element_contact *contact = &mesh->contacts[c];
        const ams_element *other = &mesh->elements[contact->earlier];
        const uint32_t node = mesh->layout->nodes[index];
        const uint32_t other_node = mesh->layout->nodes[contact->earlier];
        const float distance =
            MM / 2 *
            (contact->is_side ? element->width + other->width : element->height + other->height);
        const float area = contact->area * MM * MM;
        const float conductance =
            area / (distance / (float)physics->conductivity + (float)physics->contact_resistance);
        ams_schedule_wake(solve, other_node / AMS_BLOCK_LANES, 0);
        attach_contact(solve, node, other_node, conductance, area, arrival_s);
        attach_contact(solve, other_node, node, conductance, area, arrival_s);
    }
}

void ams_deposition_add_next(ams_toolpath_solve *solve) {
    const uint32_t index = (uint32_t)solve->deposited_count++;
    const ams_element *element = &solve->mesh->elements[index];
    const surroundings s = sample_surroundings(solve, index);
    solve->results.substrate_c[index] = element->on_bed
                                            ? (float)solve->physics->bed_c
                                            : s.lower_c + compute_preheat(solve, element, &s);
    solve->results.weld_time_s[index] = NAN;
    if (element->weld_area > 0)
        queue_column(solve, index, &s);
    initialize_node(solve, index);
    attach_contacts(solve, index);
}
