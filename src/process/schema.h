/* The columns of one study. A matrix of settings has a column per input, the process's own first
 * and in its order; a matrix of measurements or predictions has a column per output. */
#pragma once

#include "process/expression.h"
#include "process/process.h"

enum { AMS_NONE = -1 };

/* What `scale` declares. With AMS_SCALE_AUTO, the data decides. */
typedef enum { AMS_SCALE_AUTO, AMS_SCALE_LINEAR, AMS_SCALE_LOG } ams_scale;

typedef struct {
    ams_column column;
    ams_range declared;   /* by the study file; NaN where the data decides */
    const double *levels; /* its declared label codes, or ascending numbers; then NaN. Or null */
    double fill;          /* for a file that lacks the column; NaN for none */
    int parameter;        /* the physics parameter that this column sets, or AMS_NONE */
    int simulates;        /* the output that it holds the user's own simulation of, or AMS_NONE */
    double step;          /* between the values that a search may use; 0 for none */
    ams_scale scale;
    bool log_scale; /* of the search: `scale`, resolved by the study's own rows */
    bool per_batch; /* one value in each batch that is planned */
} ams_input;

typedef struct {
    ams_column column;
    ams_range bounds;     /* no prediction leaves them; may be infinite */
    int response;         /* its place among the process's responses, or AMS_NONE */
    const ams_link *link; /* or null */
    ams_scale scale;
    bool is_binary; /* measured as 0 or 1 */
} ams_output;

/* A column that is computed from the inputs. No model reads it. */
typedef struct {
    ams_column column;
    const ams_expression *expression;
    bool is_built_in; /* a response that the process computes, and not one of the study file's */
} ams_derived;

typedef enum { AMS_EQUAL_TO, AMS_LESS_OR_EQUAL, AMS_LESS_THAN } ams_relation;

/* `left` RELATION `right`, which every setting of a search must satisfy. */
typedef struct {
    const ams_expression *left, *right;
    ams_relation relation;
    const char *text, *location; /* as written, and where: "study.yaml:7" */
} ams_input_constraint;

/* `output` rises (sign 1) or falls (-1) with an input or with another output. */
typedef struct {
    size_t output, driver;
    bool driver_is_input;
    int sign;
} ams_trend;

typedef struct ams_schema {
    const ams_process *process;
    const char *solver_options; /* checked by the process; null if there are none */
    ams_file_set *files;        /* that file inputs name; a request may append to it */
    ams_input *inputs;
    ams_output *outputs;
    ams_trend *trends;
    size_t input_count, output_count, trend_count;
    int material; /* the input of that name, or AMS_NONE */
    int source;   /* the input that names a row's machine or lab; every schema has it */
    int success;  /* the output success_probability, if a print has failed; or AMS_NONE */
    ams_derived *derived;
    ams_input_constraint *constraints;
    size_t derived_count, constraint_count;
    /* What a card in the user's file describes: their own rows' materials, and its file's name. */
    ams_labels own_card_materials;
    const double *parameter_values; /* [parameters]: the study's physics, once that is read */
} ams_schema;

/* An index, or AMS_NONE. */
int ams_schema_input(const ams_schema *schema, const char *name);
int ams_schema_output(const ams_schema *schema, const char *name);

/* Whether the process has a value to assume if a study lacks `input`. */
static inline bool ams_input_may_be_absent(const ams_schema *schema, size_t input) {
    const int parameter = schema->inputs[input].parameter;
    return parameter == AMS_NONE
               ? schema->process->assumes_absent_inputs && input < schema->process->input_count
               : schema->process->parameters[parameter].setting.title != nullptr;
}

/* The index of the choice of `parameter` that has the label `code`, or NaN. */
double ams_parameter_find_choice(const ams_parameter *parameter, double code);

/* Overwrites those of `values`, [parameters], that `setting` has in columns of their own. */
void ams_schema_apply_parameter_columns(const ams_schema *schema, const double *setting,
                                        double *values);

/* The process must have a build rate. */
double ams_schema_compute_build_rate(const ams_schema *schema, const double *setting);

/* Whether the output is an index that the physics defines, such as the keyhole number. */
static inline bool ams_output_is_only_simulated(const ams_schema *schema, size_t output) {
    const int response = schema->outputs[output].response;
    return response != AMS_NONE && !schema->process->responses[response].measurable;
}

/* Returns the derived column `index` at `setting`, [inputs]. Not thread-safe. */
double ams_schema_evaluate_derived(const ams_schema *schema, size_t index, const double *setting);

/* Whether `input` is on a log scale, given the rows `settings`. Unless its `scale` says, it is if
 * their values are positive and spread evenly over two or more decades. */
bool ams_schema_infer_log_scale(const ams_schema *schema, size_t input, ams_matrix settings);
