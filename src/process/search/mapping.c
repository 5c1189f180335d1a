/* From the unit cube to a domain's settings, and back; see parameterization.h. */
#include <math.h>

#include "base/capacity.h"
#include "process/search/parameterization.h"

/* A schema adds the process's own inputs, and a simulator column for each output. */
constexpr size_t MAX_INPUT_COUNT = 2 * AMS_MAX_INPUTS;
constexpr size_t ROOT_SCAN_INTERVALS = 8;
constexpr size_t MAX_ROOT_ITERATIONS = 100;
constexpr double EQUALITY_TOLERANCE = 1e-10; /* relative; a printed number has 12 digits */

typedef struct {
    const ams_domain *domain;
    const ams_parameterization *plan;
    double *setting;
    ams_range bounds[MAX_INPUT_COUNT]; /* for the labels of `setting` */
} mapping;

/* What the later inputs of a row can absorb is a sum of `term_count` uniform variables. Its density
 * at the distance s from an end is taken as min(s, ramp)^(term_count - 1), which is exact on a
 * simplex, and for two terms. Lengths are in units of the ramp. */
typedef struct {
    double term_count, width;
    double start, end; /* the sum, when the input is at each end of its interval */
} marginal;

static double integrate_density(const marginal *density, double sum) {
    const double k = density->term_count, remainder = density->width - sum;
    return sum <= 1         ? pow(fmax(sum, 0), k) / k
           : remainder >= 1 ? 1 / k + sum - 1
                            : (2 - pow(fmax(remainder, 0), k)) / k + density->width - 2;
}

static double invert_integral(const marginal *density, double mass) {
    const double k = density->term_count, remainder = 2 / k + density->width - 2 - mass;
    return mass <= 1 / k        ? pow(fmax(mass * k, 0), 1 / k)
           : remainder >= 1 / k ? mass - 1 / k + 1
                                : density->width - pow(fmax(remainder * k, 0), 1 / k);
}

/* Returns the fraction of the interval below the quantile `value`; or the reverse, if `is_inverse`.
 */
static double transform_fraction(const marginal *density, double value, bool is_inverse) {
    if (density->term_count < 2 || value <= 0 || value >= 1)
        return ams_clamp(value, (ams_range){0, 1});
    const double first = integrate_density(density, density->start);
    const double mass = integrate_density(density, density->end) - first;
    const double length = density->end - density->start;
    const double result =
        is_inverse ? (integrate_density(density, density->start + value * length) - first) / mass
                   : (invert_integral(density, first + value * mass) - density->start) / length;
    return isfinite(result) ? ams_clamp(result, (ams_range){0, 1}) : value;
}

/* The term of one input in a row, given the earlier inputs. */
typedef struct {
    double coefficient;
    ams_range allowed; /* so that the later inputs can satisfy the row */
    double term_count, widest_term;
} row_limits;

static row_limits compute_row_limits(const mapping *map, const ams_linear_row *row,
                                     size_t position) {
    const ams_parameterization *plan = map->plan;
    const size_t input = plan->order[position];
    row_limits limits = {.coefficient = row->coefficients[input]};
    ams_range others = {row->constant, row->constant};
    for (size_t p = plan->label_count; p < plan->order_count; p++) {
        const size_t other = plan->order[p];
        const double coefficient = row->coefficients[other];
        if (coefficient == 0 || p == position)
            continue;
        const double a = coefficient * (p < position ? map->setting[other] : map->bounds[other].lo);
        const double b = p < position ? a : coefficient * map->bounds[other].hi;
        others = (ams_range){others.lo + AMS_MIN(a, b), others.hi + AMS_MAX(a, b)};
        limits.term_count += a != b;
        limits.widest_term = AMS_MAX(limits.widest_term, fabs(b - a));
    }
    const double least_term = limits.coefficient * (limits.coefficient > 0 ? map->bounds[input].lo
                                                                           : map->bounds[input].hi);
    const ams_range target = row->dependent == AMS_NONE
                                 ? (ams_range){AMS_MIN(others.lo + least_term, 0), 0}
                                 : map->bounds[row->dependent];
    limits.term_count += target.lo < target.hi;
    limits.widest_term = AMS_MAX(limits.widest_term, target.hi - target.lo);
    limits.allowed = (ams_range){target.lo - others.hi, target.hi - others.lo};
    return limits;
}

/* Returns the interval of the input at `position` of the order, and sets its `density` there by the
 * row with the most terms left. */
static ams_range compute_interval(const mapping *map, size_t position, marginal *density) {
    const size_t input = map->plan->order[position];
    ams_range interval = map->bounds[input];
    row_limits longest = {};
    for (size_t r = 0; r < map->plan->row_count; r++) {
        if (map->plan->rows[r].coefficients[input] == 0)
            continue;
        const row_limits limits = compute_row_limits(map, &map->plan->rows[r], position);
        const double a = limits.allowed.lo / limits.coefficient;
        const double b = limits.allowed.hi / limits.coefficient;
        interval = (ams_range){fmax(interval.lo, fmin(a, b)), fmin(interval.hi, fmax(a, b))};
        if (limits.term_count > longest.term_count)
            longest = limits;
    }
    *density = (marginal){};
    if (longest.term_count < 2 || map->domain->grids[input].is_logarithmic)
        return interval;
    const double width = longest.allowed.hi - longest.allowed.lo;
    const double ramp = fmin(width - longest.widest_term, width / 2);
    double start = longest.coefficient * interval.lo - longest.allowed.lo;
    double end = longest.coefficient * interval.hi - longest.allowed.lo;
    if (start + end > width) { /* the density is symmetric, and its integral is precise near 0 */
        start = width - start;
        end = width - end;
    }
    *density = (marginal){longest.term_count, width / ramp, start / ramp, end / ramp};
    return interval;
}

/* Sets the bounds for the labels of the setting. Returns false if they leave an input no value. */
static bool initialize_bounds(mapping *map) {
    const size_t input_count = map->domain->schema->input_count;
    const ams_setting_structure *structure = &map->domain->structure;
    bool is_feasible = true;
    for (size_t i = 0; i < input_count; i++)
        map->bounds[i] = map->plan->bounds[i];
    for (size_t g = 0; g < structure->group_count; g++) {
        const ams_range *ranges =
            ams_label_groups_find_ranges(&structure->groups[g], input_count, map->setting);
        for (size_t i = 0; ranges && i < input_count; i++) {
            if (!map->plan->uses_label_range[g * input_count + i])
                continue;
            ams_range *bounds = &map->bounds[i];
            *bounds = (ams_range){fmax(bounds->lo, ranges[i].lo), fmin(bounds->hi, ranges[i].hi)};
            const ams_axis_grid *grid = &map->domain->grids[i];
            is_feasible &= grid->is_label ? ams_within(map->setting[i], *bounds)
                                          : bounds->lo <= bounds->hi + grid->tolerance;
        }
    }
    return is_feasible;
}

static void compute_dependents(const mapping *map) {
    const ams_parameterization *plan = map->plan;
    for (size_t r = 0; r < plan->row_count; r++) {
        const ams_linear_row *row = &plan->rows[r];
        if (row->dependent == AMS_NONE)
            continue;
        double value = row->constant;
        for (size_t p = plan->label_count; p < plan->order_count; p++)
            value += row->coefficients[plan->order[p]] * map->setting[plan->order[p]];
        map->setting[row->dependent] = value;
    }
}

static double evaluate_root_function(const mapping *map, ams_root_problem root, double value) {
    map->setting[root.input] = value;
    compute_dependents(map);
    return ams_constraint_compute_residual(&map->domain->schema->constraints[root.constraint],
                                           map->setting);
}

/* Leaves the root between `a` and `b`, whose residuals differ in sign, in the setting. It is the
 * Illinois method, with bisection where a residual is infinite. */
static void refine_root(const mapping *map, ams_root_problem root, double a, double b) {
    double at_a = evaluate_root_function(map, root, a), at_b = evaluate_root_function(map, root, b);
    for (size_t i = 0; i < MAX_ROOT_ITERATIONS && at_b != 0 && fabs(b - a) > 1e-14 * fabs(b); i++) {
        const double next =
            isfinite(at_a - at_b) ? (a * at_b - b * at_a) / (at_b - at_a) : (a + b) / 2;
        const double at_next = evaluate_root_function(map, root, next);
        if ((at_next < 0) != (at_b < 0)) {
            a = b;
            at_a = at_b;
        } else {
            at_a /= 2;
        }
        b = next;
        at_b = at_next;
    }
}

/* Sets the input of `root` to the first root in `interval`. Without a change of sign, it gets the
 * scanned value with the least residual, which the test of the constraints then judges. */
static bool solve_root(const mapping *map, ams_root_problem root, ams_range interval) {
    double previous = NAN, at_previous = NAN, closest = interval.lo, least = INFINITY;
    for (size_t i = 0; i <= ROOT_SCAN_INTERVALS && least > 0; i++) {
        const double value =
            interval.lo + (interval.hi - interval.lo) * (double)i / ROOT_SCAN_INTERVALS;
        const double residual = evaluate_root_function(map, root, value);
        if (residual * at_previous < 0) {
            refine_root(map, root, previous, value);
            closest = map->setting[root.input];
            break;
        }
        if (fabs(residual) < least) {
            least = fabs(residual);
            closest = value;
        }
        previous = value;
        at_previous = residual;
    }
    const ams_axis_grid *grid = &map->domain->grids[root.input];
    double *value = &map->setting[root.input];
    *value = ams_round_to_digits(closest, AMS_PRINTED_DIGITS);
    return ams_axis_grid_is_discrete(grid) ? ams_axis_grid_snap_value(grid, interval, value)
                                           : interval.lo <= interval.hi + grid->tolerance;
}

static bool map_point(const ams_domain *domain, const double *unit, bool is_rounded,
                      double *setting) {
    const ams_parameterization *plan = domain->parameterization;
    mapping map; /* no initializer, which would clear all of `bounds` for each point */
    map.domain = domain;
    map.plan = plan;
    map.setting = setting;
    for (size_t i = 0; i < domain->schema->input_count; i++)
        setting[i] = domain->ranges[i].lo;
    for (const size_t *input = plan->order; input < plan->order + plan->label_count; input++)
        ams_axis_grid_map_fraction(&domain->grids[*input], domain->ranges[*input],
                                   unit[plan->coordinates[*input]], false, &setting[*input]);
    bool is_feasible = initialize_bounds(&map);
    for (size_t p = plan->label_count; p < plan->order_count; p++) {
        const size_t input = plan->order[p];
        marginal density;
        const ams_range interval = compute_interval(&map, p, &density);
        is_feasible &=
            p >= plan->dimension_count
                ? solve_root(&map, plan->roots[p - plan->dimension_count], interval)
                : ams_axis_grid_map_fraction(
                      &domain->grids[input], interval,
                      transform_fraction(&density, unit[plan->coordinates[input]], false),
                      is_rounded, &setting[input]);
    }
    compute_dependents(&map);
    for (size_t r = 0; r < plan->row_count; r++) {
        const int input = plan->rows[r].dependent;
        if (input != AMS_NONE)
            is_feasible &=
                ams_axis_grid_snap_value(&domain->grids[input], map.bounds[input], &setting[input]);
    }
    return is_feasible && ams_domain_satisfies_constraints(domain, setting, EQUALITY_TOLERANCE);
}

bool ams_domain_map_unit_point(const ams_domain *domain, const double *unit, double *setting) {
    const ams_process *process = domain->schema->process;
    ams_error unprintable;
    return map_point(domain, unit, true, setting) &&
           (!process->check_setting || process->check_setting(setting, &unprintable) == AMS_OK);
}

bool ams_domain_map_unrounded_point(const ams_domain *domain, const double *unit, double *setting) {
    return map_point(domain, unit, false, setting);
}

void ams_domain_locate_setting(const ams_domain *domain, const double *setting, double *unit) {
    const ams_parameterization *plan = domain->parameterization;
    double clamped[MAX_INPUT_COUNT];
    for (size_t i = 0; i < domain->schema->input_count; i++)
        clamped[i] = ams_domain_varies(domain, i) ? setting[i] : domain->ranges[i].lo;
    mapping map = {domain, plan, .setting = clamped};
    initialize_bounds(&map);
    for (size_t p = 0; p < plan->dimension_count; p++) {
        const size_t input = plan->order[p];
        marginal density;
        const ams_range interval = compute_interval(&map, p, &density);
        unit[plan->coordinates[input]] = transform_fraction(
            &density, ams_axis_grid_locate_value(&domain->grids[input], interval, setting[input]),
            true);
        clamped[input] = fmin(fmax(setting[input], interval.lo), interval.hi);
    }
}
