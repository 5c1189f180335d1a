/* Finds contacts by painting each element's footprint into a raster of the topmost elements. */
#pragma once

#include "solvers/toolpath/mesh.h"

/** Fills the mesh's contacts, and each element's `first_contact`, `below`, `weld_area`, `side_area`
 *  and `on_bed`.
 *  @param beads  Those that the elements refer to. */
ams_status ams_mesh_find_contacts(ams_arena *arena, const ams_bead *beads, ams_mesh *mesh,
                                  ams_error *err);
