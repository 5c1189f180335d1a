/* The settings that a design or a search may use, and their parameterization by the unit cube.
 * A domain is immutable, and the arena that it was created in owns its arrays. Below, a `setting`
 * is [inputs] and a `unit` point is [dimensions]. */
#pragma once

#include "numerics/sampling.h"
#include "process/search/structure.h"

typedef struct {
    const ams_schema *schema;
    const ams_range *ranges; /* [inputs]; lo == hi holds an input; NaN leaves it unknown */
    ams_matrix levels;    /* [inputs][AMS_MAX_LEVELS]: the codes of a label that varies, then NaN */
    const bool *is_fixed; /* [inputs]: held by ams_domain_fix */
    size_t constraint_count; /* how many of the schema's constraints apply, from the first */
    ams_setting_structure structure;   /* of the measured rows; empty in a box */
    const struct ams_axis_grid *grids; /* [inputs] */
    const struct ams_parameterization *parameterization;
} ams_domain;

/* Returns a box: the declared ranges, levels, steps and scales, and otherwise the ranges and labels
 * of `settings`, which may have no rows. The source is held when all rows share one, and otherwise
 * unknown, as are the user's simulator columns. */
ams_domain ams_domain_create(ams_arena *arena, const ams_schema *schema, ams_matrix settings);

/* Returns the search domain: that box, without isolated values, under the schema's constraints.
 * Where no range is declared, it keeps each label's own range, and the ties of `settings`. */
ams_domain ams_domain_create_constrained(ams_arena *arena, const ams_schema *schema,
                                         ams_matrix settings);

/* Returns `domain` with `input` held at `value`, which may lie outside its range. */
ams_domain ams_domain_fix(ams_arena *arena, const ams_domain *domain, size_t input, double value);

/* Fails with AMS_BAD_INPUT, and names the cause, if a fixed value is not among its input's levels
 * or steps, or if no setting satisfies the constraints and can be printed. */
ams_status ams_domain_check_feasible(const ams_domain *domain, ams_error *err);

/* Searches for a `setting` that ams_domain_map_unit_point accepts, the same one each time. On
 * failure, `setting` is the last one that was tried. */
bool ams_domain_find_feasible_setting(const ams_domain *domain, double *setting);

/* Whether the range of `input` has a width. An equality may still determine its value. */
bool ams_domain_varies(const ams_domain *domain, size_t input);

/* Returns the number of inputs that vary, less one for each equality. */
size_t ams_domain_dimensions(const ams_domain *domain);

/* Returns the index of the coordinate that sets `input`; AMS_NONE if it is held or solved for. */
int ams_domain_get_coordinate(const ams_domain *domain, size_t input);

/* Maps `unit` to a setting as it will be printed: on its levels and steps, and otherwise rounded to
 * a power of ten of at most 1/200 of the range, or to three digits on a log scale. Equalities and
 * linear inequalities hold by construction, where the steps allow. The map is roughly uniform, and
 * the cube's faces go to the domain's. Returns whether `setting` satisfies every constraint and can
 * be printed; it is filled in either case. */
bool ams_domain_map_unit_point(const ams_domain *domain, const double *unit, double *setting);

/* The same without the default rounding, and without asking whether the process can print it. */
bool ams_domain_map_unrounded_point(const ams_domain *domain, const double *unit, double *setting);

/* The approximate inverse of both. A setting outside the domain goes to a face of the cube. */
void ams_domain_locate_setting(const ams_domain *domain, const double *setting, double *unit);

/* Whether a measured or listed setting satisfies what the user declared: ranges, levels, steps,
 * fixed values and constraints. An equality may be off by 0.5%, for a table's rounding. Limits that
 * were only inferred from the data do not apply. */
bool ams_domain_contains(const ams_domain *domain, const double *setting);

/* The same for the constraints alone: a list of candidates brings its own ranges. */
bool ams_domain_admits_candidate(const ams_domain *domain, const double *setting);

/* Whether the domain keeps this tie of its `structure`. It keeps an exact one, unless a constraint
 * uses all of its inputs, or unless they all have declared ranges and are no mixture. */
bool ams_domain_keeps_tie(const ams_domain *domain, const ams_tie *tie);

/* Whether a linear constraint, an equality or a tie links `input` to other inputs. */
bool ams_domain_is_coupled(const ams_domain *domain, size_t input);

/* Returns the same settings, parameterized so that one coordinate alone sets `input`, and the
 * others set the remaining inputs relative to what it leaves them. */
ams_domain ams_domain_prioritize_input(ams_arena *arena, const ams_domain *domain, size_t input);

/* design.c */

/* Samples `count` unrounded settings, [count][inputs]. A point that breaks a constraint or cannot
 * be printed is drawn again, and the design fails if hardly any is feasible. */
ams_status ams_domain_design(ams_arena *arena, const ams_domain *domain, ams_sampling method,
                             size_t count, ams_hash seed, ams_matrix *settings, ams_error *err);

typedef struct {
    ams_matrix settings; /* [count][inputs], as they will be printed */
    size_t repeat_count; /* of those that equal an earlier or an existing one, and come last */
} ams_batch_design;

/* Plans one batch of `count` settings that fill the gaps around the `existing` ones,
 * [rows][inputs]. No setting repeats while a distinct one remains, and each `per_batch` input has
 * one value. */
ams_status ams_domain_design_batch(ams_arena *arena, const ams_domain *domain, ams_matrix existing,
                                   size_t count, ams_hash seed, ams_batch_design *design,
                                   ams_error *err);
