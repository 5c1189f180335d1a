/* Arithmetic expressions over the inputs and derived columns of a study, compiled by muparser. */
#pragma once

#include "amstudy/error.h"
#include "base/arena.h"

typedef struct ams_expression ams_expression;

/* The names that an expression may use. */
typedef struct {
    const char *name;
    int input;                        /* its index in a setting; negative for a derived column */
    const ams_expression *definition; /* of a derived column */
} ams_variable;

/* Compiles the `length` bytes of `text` from `start`. An error gives the position in all of `text`,
 * counted from 1. `variables` is [variable_count], with each derived column after those that it
 * uses. `arena` owns the result. */
ams_status ams_expression_compile(ams_arena *arena, const char *text, size_t start, size_t length,
                                  const ams_variable *variables, size_t variable_count,
                                  const ams_expression **expression, ams_error *err);

/* An expression that `compute` evaluates from the first `input_count` inputs of a setting. */
const ams_expression *ams_expression_create_native(ams_arena *arena, size_t input_count,
                                                   double (*compute)(void *context,
                                                                     const double *setting),
                                                   void *context);

/* Returns the value at `setting`, [inputs]. Not thread-safe. */
double ams_expression_evaluate(const ams_expression *expression, const double *setting);

/* Whether the value depends on `input`, directly or through a derived column. */
bool ams_expression_uses_input(const ams_expression *expression, size_t input);
