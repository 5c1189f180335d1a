#pragma once

#include "run/run.h"

/* Leaves at `path` a results file of the request's study, without losing what was there. */
ams_status ams_run_prepare(const char *path, const ams_run_request *request, ams_isa isa,
                           bool *finished, ams_error *err);
