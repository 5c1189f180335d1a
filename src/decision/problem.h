/* What the user asks of a setting: objectives and requirements. */
#pragma once

#include "study/study.h"

/* A number that a setting has, or that a print of it will have. */
typedef struct {
    enum { AMS_AN_OUTPUT, AMS_AN_INPUT, AMS_DERIVED, AMS_BUILD_RATE } kind;
    size_t index;
    const ams_column *column;
    bool complement; /* the user named 100% minus this output, so their directions are reversed */
} ams_quantity;

typedef struct {
    ams_quantity quantity;
    int sign; /* 1 to maximise, -1 to minimise, and 0 to come close to `target` */
    double target;
} ams_objective;

/* All the inequalities on one quantity. */
typedef struct {
    ams_quantity quantity;
    ams_range interval; /* closed; a strict limit is moved inward */
    const char *text;   /* as typed, in quotes */
} ams_requirement;

/* How far a machine may drift from a setting's `input`, either way. */
typedef struct {
    size_t input;
    double amount;
    bool is_relative;
} ams_tolerance;

constexpr size_t AMS_MAX_OBJECTIVES = 4;
constexpr size_t AMS_MAX_TOLERANCES = 6;

typedef struct {
    const ams_schema *schema;
    ams_objective *objectives;
    ams_requirement *requirements;
    ams_tolerance *tolerances;
    size_t objective_count, requirement_count, tolerance_count;
    double probability; /* with which a new print must succeed and meet all requirements */
} ams_optimization_problem;

extern const ams_column ams_build_rate_column;

/* `name` is an output, a numeric input, a derived column, or the build rate. */
ams_status ams_quantity_parse(const ams_schema *schema, const char *name, ams_quantity *quantity,
                              ams_error *err);

/* The value at `setting`. For an output it is read from `values`, [outputs]. */
double ams_quantity_get_value(const ams_schema *schema, const ams_quantity *quantity,
                              const double *setting, const double *values);

/* Each of these three parses `text` and appends to `problem`, in `arena`. */

/* `text` is a quantity's name or, if `sign` is 0, "NAME=TARGET". */
ams_status ams_problem_add_objective(ams_arena *arena, const ams_study *study, const char *text,
                                     int sign, ams_optimization_problem *problem, ams_error *err);
/* `text` is like "porosity<2%", with <=, >=, < or >. */
ams_status ams_problem_add_inequality(ams_arena *arena, const ams_study *study, const char *text,
                                      ams_optimization_problem *problem, ams_error *err);
/* `text` is like "laser_power_w=5%" or "nozzle_temp_c=3". */
ams_status ams_problem_add_tolerance(ams_arena *arena, const ams_study *study, const char *text,
                                     ams_optimization_problem *problem, ams_error *err);

/* Whether a requirement depends on how a print turns out, and not on its setting alone. One on
 * success_probability does not: it bounds that number itself. */
bool ams_requirement_is_uncertain(const ams_schema *schema, const ams_requirement *requirement);

/* Whether some print has failed, and no requirement says how likely success must be. */
bool ams_problem_requires_success(const ams_optimization_problem *problem);

/* Whether a setting's `probability` says anything. */
bool ams_problem_is_uncertain(const ams_optimization_problem *problem);

/* The objective at `value`, oriented so that more is better. */
double ams_objective_compute_gain(const ams_objective *objective, double value);
