#include "solvers/toolpath/contacts.h"

#include <math.h>

#include "base/cancellation.h"

/* The raster is turned against the machine's axes, so that no common road direction aliases. */
constexpr double RASTER_COSINE = 0.92;
constexpr double RASTER_SINE = 0.39191835884530846;
constexpr double CELLS_PER_WIDTH = 3;
constexpr double MAX_CELLS = 1 << 30;
constexpr int TILE_BITS = 4;
constexpr int TILE_SIZE = 1 << TILE_BITS;
constexpr double PROBE_DISTANCE = 0.72; /* cells beyond a side; over half a cell's diagonal */
constexpr double PROBE_SPACING = 6;     /* cells */
constexpr size_t MAX_TALLIES = 64;
constexpr float MIN_CONTACT_SHARE = 0.04F; /* of a footprint; a smaller one joins the largest */
constexpr size_t ELEMENTS_PER_STOP_CHECK = 1 << 14;

typedef struct {
    double x, y;
} point;

/* Each cell holds the index plus 1 of the last element that covered its centre, or 0. */
typedef struct {
    uint32_t *cells;
    point origin;
    double cell_mm;
    size_t tiles_per_row;
} raster;

/* How much of one element's footprint, or of its sides, meets each other element. */
typedef struct {
    uint32_t owners[MAX_TALLIES]; /* as in the raster */
    float amounts[MAX_TALLIES];
    size_t count;
} tally;

static point rotate_point(double x, double y) {
    return (point){RASTER_COSINE * x + RASTER_SINE * y, RASTER_COSINE * y - RASTER_SINE * x};
}

/* The point at `fraction` of `bead`, in cells. */
static point locate_point(const raster *grid, const ams_bead *bead, double fraction) {
    const point p = rotate_point(bead->x0 + fraction * (bead->x1 - bead->x0),
                                 bead->y0 + fraction * (bead->y1 - bead->y0));
    return (point){(p.x - grid->origin.x) / grid->cell_mm, (p.y - grid->origin.y) / grid->cell_mm};
}

static uint32_t *get_cell(const raster *grid, size_t x, size_t y) {
    const size_t tile = (y >> TILE_BITS) * grid->tiles_per_row + (x >> TILE_BITS);
    return &grid->cells[(tile * TILE_SIZE + y % TILE_SIZE) * TILE_SIZE + x % TILE_SIZE];
}

/* The kernel maps only the pages that are touched, so empty parts of the bed cost nothing. */
static ams_status create_raster(ams_arena *arena, const ams_mesh *mesh, raster *grid,
                                ams_error *err) {
    point low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY};
    for (const ams_element *e = mesh->elements; e < mesh->elements + mesh->element_count; e++) {
        const point p = rotate_point(e->x0, e->y0);
        const double reach = e->length + e->width + mesh->typical_width;
        low = (point){AMS_MIN(low.x, p.x - reach), AMS_MIN(low.y, p.y - reach)};
        high = (point){AMS_MAX(high.x, p.x + reach), AMS_MAX(high.y, p.y + reach)};
    }
    const double cell_mm = mesh->typical_width / CELLS_PER_WIDTH;
    const double columns = ceil((high.x - low.x) / cell_mm / TILE_SIZE);
    const double rows = ceil((high.y - low.y) / cell_mm / TILE_SIZE);
    const double cell_count = rows * columns * TILE_SIZE * TILE_SIZE;
    if (cell_count > MAX_CELLS)
        return ams_fail(err, AMS_BAD_INPUT,
                        "the roads are %.2g mm wide and span %.0f by %.0f mm, above the limit of "
                        "%.0f widths each way",
                        mesh->typical_width, high.x - low.x, high.y - low.y,
                        sqrt(MAX_CELLS) / CELLS_PER_WIDTH);
    *grid = (raster){ams_new(arena, uint32_t, (size_t)cell_count), low, cell_mm, (size_t)columns};
    return AMS_OK;
}

static void add_to_tally(tally *counts, uint32_t owner, float amount) {
    size_t i = counts->count;
    while (i > 0 && counts->owners[i - 1] != owner)
        i--;
    if (i > 0) {
        counts->amounts[i - 1] += amount;
    } else if (counts->count < MAX_TALLIES) {
        counts->owners[counts->count] = owner;
        counts->amounts[counts->count++] = amount;
    }
}

/* A piece of road in cells: its centre, unit direction and half sizes. */
typedef struct {
    point centre, along;
    double half_length, half_width;
} rectangle;

/* Adds the length in mm of each side that other elements adjoin to `sides`. */
static void probe_sides(const raster *grid, const rectangle *r, tally *sides) {
    const int count = (int)(2 * r->half_length / PROBE_SPACING) + 1;
    const double step = 2 * r->half_length / count, offset = r->half_width + PROBE_DISTANCE;
    for (int side = -1; side <= 1; side += 2)
        for (int i = 0; i < count; i++) {
            const double along = (i + 0.5) * step - r->half_length, across = side * offset;
            const uint32_t owner =
                *get_cell(grid, (int)(r->centre.x + along * r->along.x - across * r->along.y),
                          (int)(r->centre.y + along * r->along.y + across * r->along.x));
            if (owner)
                add_to_tally(sides, owner, (float)(step * grid->cell_mm));
        }
}

/* Gives the cells whose centres lie in `r` to `owner`, and counts their former owners. It scans
 * along whichever axis is nearer to the road's direction, which makes the scan lines long. */
static void paint_rectangle(const raster *grid, const rectangle *r, uint32_t owner,
                            tally *covered) {
    const bool by_rows = fabs(r->along.x) > fabs(r->along.y);
    const point centre = by_rows ? r->centre : (point){r->centre.y, r->centre.x};
    const point along = by_rows ? r->along : (point){r->along.y, r->along.x};
    const double reach = r->half_length * fabs(along.y) + r->half_width * fabs(along.x);
    const double sine = copysign(AMS_MAX(fabs(along.y), 1e-9), along.y);
    const double end_slope = -sine / along.x, end_reach = r->half_length / fabs(along.x);
    const double side_slope = along.x / sine, side_reach = r->half_width / fabs(sine);
    uint32_t run_owner = owner, run_length = 0;
    for (int v = (int)(centre.y - reach + 0.5); v < (int)(centre.y + reach + 0.5); v++) {
        const double dv = v + 0.5 - centre.y;
        const double low = AMS_MAX(dv * end_slope - end_reach, dv * side_slope - side_reach);
        const double high = AMS_MIN(dv * end_slope + end_reach, dv * side_slope + side_reach);
        const int end = (int)(centre.x + high + 0.5);
        for (int u = (int)(centre.x + low + 0.5); u < end; u++, run_length++) {
            uint32_t *cell = by_rows ? get_cell(grid, u, v) : get_cell(grid, v, u);
            if (*cell != run_owner) {
                add_to_tally(covered, run_owner, (float)run_length);
                run_owner = *cell;
                run_length = 0;
            }
            *cell = owner;
        }
    }
    add_to_tally(covered, run_owner, (float)run_length);
}

static void paint_element(const raster *grid, const ams_bead *beads, const ams_element *element,
                          uint32_t owner, tally *covered, tally *sides) {
    for (uint32_t i = element->first_bead; i <= element->last_bead; i++) {
        const point a =
            locate_point(grid, &beads[i], i == element->first_bead ? element->first_fraction : 0);
        const point b =
            locate_point(grid, &beads[i], i == element->last_bead ? element->last_fraction : 1);
        const double length = sqrt((b.x - a.x) * (b.x - a.x) + (b.y - a.y) * (b.y - a.y));
        if (length == 0)
            continue;
        const rectangle r = {{(a.x + b.x) / 2, (a.y + b.y) / 2},
                             {(b.x - a.x) / length, (b.y - a.y) / length},
                             length / 2,
                             element->width / 2 / grid->cell_mm};
        probe_sides(grid, &r, sides);
        paint_rectangle(grid, &r, owner, covered);
    }
}

typedef enum { OVERLAPS, SUPPORTS, LIES_DEEPER } vertical_relation;

static vertical_relation relate_vertically(const ams_element *later, const ams_element *earlier) {
    const float drop = (later->z - earlier->z) / later->height;
    if (drop < (later->layer == earlier->layer ? 0.5F : 0.1F))
        return OVERLAPS;
    return drop < 1.4F ? SUPPORTS : LIES_DEEPER;
}

static void add_contact(ams_arena *arena, ams_mesh *mesh, uint32_t earlier, float area,
                        bool is_side) {
    AMS_APPEND(arena, mesh->contacts, mesh->contact_count,
               (ams_element_contact){earlier, area, is_side});
}

/* Cells that the same layer has covered say nothing of what lies below, so they do not count. */
static void add_lower_contacts(ams_arena *arena, ams_mesh *mesh, ams_element *element,
                               tally *covered) {
    float total = 0, supported = 0;
    size_t largest = 0;
    for (size_t i = 0; i < covered->count; i++) {
        const uint32_t owner = covered->owners[i];
        const vertical_relation relation =
            owner ? relate_vertically(element, &mesh->elements[owner - 1]) : LIES_DEEPER;
        total += relation == OVERLAPS ? 0 : covered->amounts[i];
        covered->amounts[i] *= relation == SUPPORTS;
        supported += covered->amounts[i];
        largest = covered->amounts[i] > covered->amounts[largest] ? i : largest;
    }
    if (supported == 0)
        return;
    const float cell_area = element->length * element->width / total;
    for (size_t i = 0; i < covered->count; i++)
        if (i != largest && covered->amounts[i] >= MIN_CONTACT_SHARE * total) {
            add_contact(arena, mesh, covered->owners[i] - 1, covered->amounts[i] * cell_area,
                        false);
            supported -= covered->amounts[i];
        }
    element->below = covered->owners[largest] - 1;
    add_contact(arena, mesh, element->below, supported * cell_area, false);
    for (size_t i = element->first_contact; i < mesh->contact_count; i++)
        if (ams_contact_is_weld(mesh, element, &mesh->contacts[i]))
            element->weld_area += mesh->contacts[i].area;
}

static void add_side_contacts(ams_arena *arena, ams_mesh *mesh, ams_element *element,
                              const tally *sides) {
    for (size_t i = 0; i < sides->count; i++) {
        ams_element *other = &mesh->elements[sides->owners[i] - 1];
        const float overlap = AMS_MIN(element->z, other->z) -
                              AMS_MAX(element->z - element->height, other->z - other->height);
        if (other == element || overlap < 0.4F * AMS_MIN(element->height, other->height))
            continue;
        const float area = sides->amounts[i] * overlap;
        add_contact(arena, mesh, sides->owners[i] - 1, area, true);
        element->side_area += area;
        other->side_area += area;
    }
}

ams_status ams_mesh_find_contacts(ams_arena *arena, const ams_bead *beads, ams_mesh *mesh,
                                  ams_error *err) {
    AMS_SCRATCH(scratch);
    raster grid;
    AMS_TRY(create_raster(scratch, mesh, &grid, err));
    tally covered = {}, sides = {};
    for (uint32_t i = 0; i < mesh->element_count; i++) {
        if (i % ELEMENTS_PER_STOP_CHECK == 0)
            AMS_TRY(ams_stop_check(err));
        ams_element *element = &mesh->elements[i];
        covered.count = sides.count = 0;
        paint_element(&grid, beads, element, i + 1, &covered, &sides);
        element->first_contact = (uint32_t)mesh->contact_count;
        element->below = AMS_NO_ELEMENT;
        element->on_bed = element->layer == 0 || element->z < 1.25F * element->height;
        if (!element->on_bed)
            add_lower_contacts(scratch, mesh, element, &covered);
        add_side_contacts(scratch, mesh, element, &sides);
    }
    mesh->elements[mesh->element_count].first_contact = (uint32_t)mesh->contact_count;
    mesh->contacts =
        ams_duplicate(arena, mesh->contacts, mesh->contact_count, sizeof *mesh->contacts);
    return AMS_OK;
}
