/* Polynomial interpolation on a sparse grid that grows where the function asks for it: Newton's
 * form on Leja points, so that each new term costs one evaluation. */
#pragma once

#include <stdint.h>

#include "amstudy/error.h"
#include "base/matrix.h"

enum { AMS_MAX_COORDINATES = 16, AMS_MAX_FEATURES = 4 };

typedef struct {
    size_t dimensions, outputs;
    const ams_range *box; /* [dimensions]; lo == hi holds a coordinate */
    const bool *is_count; /* [dimensions], as in ams_emulation */
    void *context;
    ams_status (*function)(void *context, const double *at, double *outputs, ams_error *err);
} ams_interpoland;

typedef struct ams_interpolant ams_interpolant;

/* Has no terms yet. */
ams_interpolant *ams_interpolant_create(ams_arena *arena, const ams_interpoland *target);

/* Evaluates the function at a few more points. Sets `*grew` unless no term is left to add. */
ams_status ams_interpolant_grow(ams_interpolant *p, bool *grew, ams_error *err);

size_t ams_interpolant_terms(const ams_interpolant *p);

void ams_interpolant_evaluate(ams_interpolant *p, const double *at, double *outputs);

/* The coordinate along which the function is hardest to follow, and the middle of its range. */
size_t ams_interpolant_roughest(const ams_interpolant *p, double *middle);
