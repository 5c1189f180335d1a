/* A process: the columns, parameters, constraints and solver of one way of printing.
 *
 * Its physics comes in two halves. `solve` is costly, and reduces a setting to a few numbers, the
 * state. `respond` is cheap, and turns the state into responses. Most parameters enter only the
 * second half, so a calibration solves each setting once.
 *
 * Below, `setting` is [inputs], `values` is [parameters] and `state` is [state_size]. */
#pragma once

#include "amstudy/error.h"
#include "base/column.h"
#include "base/random.h"
#include "io/file_set.h"
#include "io/yaml/yaml.h"

enum { AMS_MAX_PARAMETERS = 64 };

/* Each process's own workspace, which it casts to and from its real type. */
typedef struct ams_solver ams_solver;

/* A rising map to the scale on which a response is easier to learn. Defined for every real. */
typedef struct {
    double (*forward)(double value);
    double (*inverse)(double linked);
} ams_link;

typedef struct {
    ams_column column;
    ams_range bounds;       /* of what is physically possible */
    bool measurable;        /* data files may hold it */
    bool simulated;         /* `respond` gives it */
    bool hybrid;            /* `+hyb` networks take it as an input */
    bool needs_calibration; /* its uncalibrated value is a prior's, and is not shown */
    const ams_link *link;
    /* Optional: gives it exactly, without a solve, or NaN. Where it is not an output, it is then a
     * derived column. */
    double (*compute)(ams_solver *solver, const double *setting, const double *values);
    /* Its errors shrink toward a bound until they are this share of its span, or of its typical
     * distance from a single bound. 0 means 0.05. */
    double error_margin;
} ams_response;

typedef struct {
    const char *name, *unit, *help;
    ams_range allowed;
    const char *const *choices; /* for a named choice, held as its index; ends with null */
    bool in_solve;              /* the state depends on it */
    bool optional;              /* it may have no value, which is NaN */
    /* With a `title`, it is a print setting: a data file's column for it is used by default. */
    struct {
        const char *title, *aliases; /* as in ams_column */
        bool is_count;
        bool needs_unit;              /* an alias without a unit may mean something else */
        const char *const *spellings; /* [choices]: the labels for each, joined by '|' */
    } setting;
} ams_parameter;

ams_column ams_parameter_get_column(const ams_parameter *parameter);

struct ams_schema;

/* A table that `simulate --NAME` prints for each setting, in place of the responses. */
typedef struct {
    const char *name, *help;
    const char *const *columns; /* ends with null */
    ams_status (*compute)(ams_arena *arena, ams_solver *solver, const double *setting,
                          const double *values, ams_matrix *rows, ams_error *err);
} ams_detail;

/* How to emulate `solve` in bulk; see emulator.h. */
typedef struct ams_emulation ams_emulation;

typedef struct ams_process {
    const char *name, *help;
    const char *defaults;        /* YAML: the study keys whose default this process changes */
    const char *default_model;   /* the average of the models is shrunk toward it */
    const char *companion_model; /* optional: one whose errors partly cancel the default's */
    const char *default_card;
    const char *starter; /* YAML, indented: the inputs that `init` proposes before there is data */

    const ams_column *inputs;
    const ams_response *responses;
    const ams_parameter *parameters;
    const ams_detail *details;
    size_t input_count, response_count, parameter_count, detail_count;
    bool assumes_absent_inputs; /* a study may lack any of `inputs`, which is then NaN */

    /* Each function below may be null. The checks fail with AMS_BAD_INPUT. */
    ams_status (*check_setting)(const double *setting, ams_error *err);
    ams_status (*check_parameters)(const double *values, ams_error *err);
    double (*build_rate_mm3_s)(const double *setting, const double *values);
    /* Whether `parameter` can change an output of `schema`. The others are not calibrated. */
    bool (*uses_parameter)(const struct ams_schema *schema, const double *values, size_t parameter);

    size_t state_size;
    /* `options` is the study's `solver_options`, or null. Without the check they are ignored. */
    ams_status (*check_solver_options)(const char *options, ams_error *err);
    ams_solver *(*create_solver)(ams_arena *arena, const char *options);
    /* For a process with file inputs: gives a new solver the files, which outlive it. */
    void (*attach_files)(ams_solver *solver, const ams_file_set *files);
    /* Sets `card` to the built-in one for `file`. `physics` is the study's map, or null. */
    ams_status (*select_card)(const ams_file *file, const ams_node *physics, const char **card,
                              ams_error *err);
    ams_status (*solve)(ams_solver *solver, const double *setting, const double *values,
                        double *state, ams_error *err);
    /* `responses` is [responses], with NaN for those that are not simulated. */
    void (*respond)(const double *setting, const double *values, const double *state,
                    double *responses);
    const ams_emulation *emulation;

    /* What `+loss` enforces: bounds that may be tighter than a response's own, and that the
     * response `falling` falls as `rising` rises, among settings of the same family. */
    ams_range (*penalty_bounds)(const double *setting, const double *values, size_t response);
    ams_hash (*family)(const double *setting);
    size_t falling, rising;
} ams_process;

#define AMS_PROCESS(name) extern const ams_process ams_##name##_process;
#include "process/registry.def"
#undef AMS_PROCESS

/* Every process, then null. */
extern const ams_process *const ams_processes[];
