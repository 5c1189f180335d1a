#include "solvers/toolpath/mesh.h"

#include <math.h>

#include "solvers/toolpath/blocks.h"
#include "solvers/toolpath/contacts.h"

constexpr float MIN_HEIGHT_MM = 0.01F;
constexpr float MAX_HEIGHT_MM = 20;
constexpr float MIN_WIDTH_MM = 0.05F;
constexpr float MAX_WIDTH_MM = 100;
/* Widths relative to the typical one. A wider bead is a filament load or an unretraction. */
constexpr float MIN_RELATIVE_WIDTH = 0.2F;
constexpr float MAX_RELATIVE_WIDTH = 5;
constexpr float MIN_TURN_COSINE = 0.7F; /* a sharper turn starts a new element */
/* Small features get elements of half the length: moves with fewer pieces, and shorter layers. */
constexpr float MIN_PIECES = 8;
constexpr float SHORT_LAYER_MM = 1000;

typedef struct {
    const ams_bead *beads;
    ams_mesh *mesh;                      /* its `elements` is null while they are counted */
    float max_length, max_joined_length; /* the latter is for short beads, in this layer */
    ams_element open;                    /* the last element, which may still grow */
    float direction[2];
} element_builder;

static float get_length(const ams_bead *bead) {
    const float dx = bead->x1 - bead->x0, dy = bead->y1 - bead->y0;
    return sqrtf(dx * dx + dy * dy);
}

/* Returns 0 unless the bead has a plausible section. */
static float get_width(const ams_bead *bead, float length) {
    if (!(length > 0 && bead->height >= MIN_HEIGHT_MM && bead->height <= MAX_HEIGHT_MM))
        return 0;
    const float width = bead->volume / (length * bead->height);
    return width >= MIN_WIDTH_MM ? AMS_MIN(width, MAX_WIDTH_MM) : 0;
}

/* Means over the length of the part's beads. Returns false if there are none. */
static bool compute_typical_section(const ams_bead *beads, size_t count, ams_mesh *mesh) {
    double total = 0, width_sum = 0, height_sum = 0;
    for (const ams_bead *bead = beads; bead < beads + count; bead++) {
        const float length = get_length(bead), width = get_width(bead, length);
        const double weight = bead->is_part && width > 0 ? length : 0;
        total += weight;
        width_sum += weight * width;
        height_sum += weight > 0 ? weight * bead->height : 0;
    }
    mesh->typical_width = (float)(width_sum / total);
    mesh->typical_height = (float)(height_sum / total);
    return total > 0;
}

static bool continues_element(const element_builder *builder, uint32_t index, float length) {
    const ams_element *open = &builder->open;
    const ams_bead *bead = &builder->beads[index];
    if (builder->mesh->element_count == 0 || open->last_bead + 1 != index ||
        bead[-1].move + 1 != bead->move || bead->layer != open->layer ||
        bead->is_part != open->is_part || bead->height != open->height ||
        open->length + length > builder->max_joined_length)
        return false;
    const float cosine = (builder->direction[0] * (bead->x1 - bead->x0) +
                          builder->direction[1] * (bead->y1 - bead->y0)) /
                         length;
    return cosine > MIN_TURN_COSINE || open->length < open->width / 2;
}

static void store_open_element(element_builder *builder) {
    if (builder->mesh->elements)
        builder->mesh->elements[builder->mesh->element_count - 1] = builder->open;
}

static void extend_element(element_builder *builder, uint32_t index, float length, float width) {
    ams_element *open = &builder->open;
    const ams_bead *bead = &builder->beads[index];
    open->length += length;
    open->width += (width - open->width) * length / open->length;
    open->z += (bead->z - open->z) * length / open->length;
    open->x1 = bead->x1;
    open->y1 = bead->y1;
    open->last_bead = index;
    store_open_element(builder);
}

/* Equal pieces coincide with those of the same move in the layer below, in either direction. */
static void split_bead(element_builder *builder, uint32_t index, float length, float width) {
    const ams_bead *bead = &builder->beads[index];
    const float max_length = builder->max_length;
    const float piece_length = AMS_MIN(AMS_MAX(length / MIN_PIECES, max_length / 2), max_length);
    const size_t count = (size_t)ceilf(length / piece_length * 0.9999F);
    const float dx = bead->x1 - bead->x0, dy = bead->y1 - bead->y0;
    builder->direction[0] = dx / length;
    builder->direction[1] = dy / length;
    const size_t skipped = builder->mesh->elements ? 0 : count - 1;
    builder->mesh->element_count += skipped;
    for (size_t i = skipped; i < count; i++) {
        const float first = (float)i / (float)count, last = (float)(i + 1) / (float)count;
        builder->open = (ams_element){.x0 = bead->x0 + first * dx,
                                      .y0 = bead->y0 + first * dy,
                                      .x1 = bead->x0 + last * dx,
                                      .y1 = bead->y0 + last * dy,
                                      .z = bead->z,
                                      .length = length / (float)count,
                                      .width = width,
                                      .height = bead->height,
                                      .first_bead = index,
                                      .last_bead = index,
                                      .first_fraction = first,
                                      .last_fraction = last,
                                      .layer = bead->layer,
                                      .is_part = bead->is_part};
        builder->mesh->element_count++;
        store_open_element(builder);
    }
}

static bool is_short_layer(const ams_bead *beads, size_t count) {
    float length = 0;
    for (size_t i = 0; i < count && beads[i].layer == beads->layer && length < SHORT_LAYER_MM; i++)
        length += get_length(&beads[i]);
    return length < SHORT_LAYER_MM;
}

static void build_elements(const ams_bead *beads, size_t count, double max_length, ams_mesh *mesh) {
    element_builder builder = {.beads = beads, .mesh = mesh, .max_length = (float)max_length};
    mesh->element_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (i == 0 || beads[i].layer != beads[i - 1].layer)
            builder.max_joined_length =
                builder.max_length / (is_short_layer(beads + i, count - i) ? 2.0F : 1);
        const float length = get_length(&beads[i]);
        const float width =
            AMS_MIN(get_width(&beads[i], length), MAX_RELATIVE_WIDTH * mesh->typical_width);
        if (width < MIN_RELATIVE_WIDTH * mesh->typical_width)
            continue;
        if (continues_element(&builder, i, length))
            extend_element(&builder, i, length, width);
        else
            split_bead(&builder, i, length, width);
    }
}

ams_status ams_mesh_create(ams_arena *arena, const ams_bead *beads, size_t bead_count,
                           double max_length_mm, ams_mesh *mesh, ams_error *err) {
    *mesh = (ams_mesh){};
    if (!compute_typical_section(beads, bead_count, mesh))
        return ams_fail(err, AMS_BAD_INPUT,
                        "no road of a part is %g to %g mm high and at least %g mm wide; check that "
                        "the file holds the whole print, and that its E values are mm of filament",
                        MIN_HEIGHT_MM, MAX_HEIGHT_MM, MIN_WIDTH_MM);
    build_elements(beads, bead_count, max_length_mm, mesh);
    if (mesh->element_count > AMS_MAX_ELEMENTS)
        return ams_fail(err, AMS_BAD_INPUT,
                        "the toolpath has %zu elements, above the limit of %zu; raise "
                        "physics.element_length_mm, which is %g",
                        mesh->element_count, AMS_MAX_ELEMENTS, max_length_mm);
    mesh->elements = ams_new(arena, ams_element, mesh->element_count + 1);
    build_elements(beads, bead_count, max_length_mm, mesh);
    AMS_TRY(ams_mesh_find_contacts(arena, beads, mesh, err));
    mesh->layout = ams_block_layout_create(arena, mesh);
    return AMS_OK;
}
