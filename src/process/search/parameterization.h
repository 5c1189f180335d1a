/* How a domain's inputs follow from a point of the unit cube.
 *
 * Gaussian elimination expresses one dependent input of each linear equality in the free ones. The
 * free inputs are then set in turn, each within the interval that still lets the later ones satisfy
 * every linear row. A nonlinear equality is solved for one of them, after all others are set. A
 * nonlinear inequality is only tested. */
#pragma once

#include "process/domain.h"
#include "process/search/axis_grid.h"

/* Its value is constant + sum(coefficients[i] * setting[i]), over the free inputs. */
typedef struct {
    double *coefficients; /* [inputs] */
    double constant;
    int dependent; /* the input that equals the value; or AMS_NONE, for value <= 0 */
} ams_linear_row;

/* A nonlinear equality, and the input that it is solved for. */
typedef struct {
    size_t constraint, input;
} ams_root_problem;

typedef struct ams_parameterization {
    ams_range *bounds; /* [inputs]: the ranges, narrowed by constraints on a single input */
    ams_linear_row *rows;
    ams_root_problem *roots;
    size_t *order; /* the free inputs as they are set: labels, numbers, then those of `roots` */
    size_t row_count, root_count, order_count, dimension_count;
    size_t label_count;     /* at the start of `order` */
    int *coordinates;       /* [inputs]: an index into the unit point, or AMS_NONE */
    bool *uses_label_range; /* [label groups][inputs] */
    bool *is_coupled;       /* [inputs] */
    double *magnitudes;     /* [constraints]: the typical difference between its two sides */
} ams_parameterization;

/* `first_input`, unless it is AMS_NONE, is set before the other numbers, and is made dependent only
 * where no other input can be. */
const ams_parameterization *ams_parameterization_create(ams_arena *arena, const ams_domain *domain,
                                                        int first_input);

bool ams_constraint_uses_input(const ams_input_constraint *constraint, size_t input);

/* Returns left - right. */
double ams_constraint_compute_residual(const ams_input_constraint *constraint,
                                       const double *setting);

/* Whether `setting` satisfies the constraints of `domain`. `equality_tolerance` is relative. */
bool ams_domain_satisfies_constraints(const ams_domain *domain, const double *setting,
                                      double equality_tolerance);
