/* The elements of a toolpath and their contacts, which depend on its geometry alone. Lengths are in
 * mm. */
#pragma once

#include <stdint.h>

#include "amstudy/error.h"
#include "base/arena.h"

constexpr size_t AMS_MAX_ELEMENTS = 20'000'000;
constexpr uint32_t AMS_NO_ELEMENT = UINT32_MAX;

/* A straight piece of road with a rectangular section. */
typedef struct {
    float x0, y0, x1, y1;
    float z; /* of the top */
    float height, volume;
    uint32_t move; /* consecutive values mean that the nozzle neither stops nor travels */
    uint32_t layer;
    bool is_part; /* it welds to other such beads; the rest only carry heat */
} ams_bead;

/* A length of road with one temperature. */
typedef struct {
    float x0, y0, x1, y1, z;
    float length, width, height;
    uint32_t first_bead, last_bead;
    float first_fraction, last_fraction; /* where it starts and ends, along those two beads */
    uint32_t layer;
    uint32_t first_contact; /* its contacts end where those of the next element start */
    uint32_t below;         /* the element under it with the largest contact, or AMS_NO_ELEMENT */
    float weld_area;        /* of its contacts with the part under it, if it is a part itself */
    float side_area;        /* of all its side contacts, with later elements too */
    bool is_part, on_bed;
} ams_element;

/* Belongs to the later of two elements, and exists from its arrival. */
typedef struct {
    uint32_t earlier;
    float area;
    bool is_side; /* otherwise `earlier` lies underneath */
} ams_element_contact;

typedef struct {
    ams_element *elements; /* [element_count + 1], in print order; the last ends the contacts */
    ams_element_contact *contacts;
    size_t element_count, contact_count;
    float typical_width, typical_height;
    struct ams_block_layout *layout; /* for the heat solve */
} ams_mesh;

/** Divides `beads`, [bead_count], into elements and finds their contacts. Beads with almost no
 *  section, such as ironing's, are left out. Fails with AMS_BAD_INPUT beyond the size limits.
 *  @param arena           Owns the arrays of `mesh`.
 *  @param max_length_mm   Of an element. */
ams_status ams_mesh_create(ams_arena *arena, const ams_bead *beads, size_t bead_count,
                           double max_length_mm, ams_mesh *mesh, ams_error *err);

static inline bool ams_contact_is_weld(const ams_mesh *mesh, const ams_element *later,
                                       const ams_element_contact *contact) {
    return !contact->is_side && later->is_part && mesh->elements[contact->earlier].is_part;
}
