/* MPI's start, with the settings that suit how this process was launched. */
#pragma once

/* Whether mpirun or srun started this process. */
bool ams_launched();

/* Starts MPI unless it is running, and then finalises it at exit. Starting costs about 0.1 s, so
 * only code that is about to use MPI calls this. */
void ams_mpi_start();
