/* Runs a study into a results file. */
#pragma once

#include "parallel/communicator.h"
#include "study/study.h"

/* Both are for rank 0 alone: the other ranks learn the study from the file. */
typedef struct {
    const ams_study *study;
    bool update; /* a file of a changed study may be replaced, keeping the results that apply */
} ams_run_request;

/* Collective. Creates, resumes or updates the file. `finished_before` tells that there was nothing
 * to do. */
ams_status ams_run(ams_communicator *communicator, const char *path, const ams_run_request *request,
                   bool *finished_before, ams_error *err);
