# shellcheck shell=bash
# Everything that depends on your cluster. The job scripts read this file, or the copy that
# AMSTUDY_SITE names. A variable that is set when you call sbatch overrides its value here.

# Load what amstudy was built with, for example:
#   module load gcc openmpi hdf5-mpi petsc openblas gsl muparser python
#   spack env activate amstudy

# How to start the ranks: "srun --mpi=pmix" or "mpirun".
: "${AMSTUDY_LAUNCHER:=srun --mpi=pmix}"

# The program. Left empty, it is the one built or installed with these scripts, or else on the PATH.
: "${AMSTUDY:=}"

# Python with the modules of environment.yml, for the report. Left empty, it is the active conda
# environment's, or else the system's.
: "${AMSTUDY_PYTHON:=}"

# How long before the job's time limit to stop, and how often a job may requeue itself.
: "${AMSTUDY_MARGIN_SECONDS:=45}"
: "${AMSTUDY_MAX_REQUEUES:=20}"
