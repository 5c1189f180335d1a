/* The ranks, and what they do all together. */
#include "parallel/communicator.h"

#include <cblas.h>
#include <limits.h>
#include <stdlib.h>

#include "base/mpi_init.h"
#include "parallel/channel.h"

enum { LARGEST_MESSAGE = 1 << 24 };

static void reduce(MPI_Comm handle, void *values, int count, MPI_Datatype type, MPI_Op operation) {
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, values, count, type, operation, handle, &request);
    ams_request_wait(&request);
}

static void broadcast(MPI_Comm handle, void *bytes, size_t size, int root) {
    for (size_t at = 0; at < size; at += LARGEST_MESSAGE) {
        MPI_Request request;
        MPI_Ibcast((char *)bytes + at, (int)AMS_MIN(size - at, LARGEST_MESSAGE), MPI_BYTE, root,
                   handle, &request);
        ams_request_wait(&request);
    }
}

/* Returns the value of the environment variable `name` if it is a positive count, and else 1. */
static int get_environment_count(const char *name) {
    const char *text = getenv(name);
    const long count = text ? strtol(text, nullptr, 10) : 1;
    return count >= 1 && count <= INT_MAX ? (int)count : 1;
}

/* A launcher that this MPI library cannot connect to starts independent copies of rank 0. The
 * srun step of an interactive shell, or of mpirun's daemons, is not ours. */
static ams_status check_launcher(int size, ams_error *err) {
    const bool own_step = !getenv("SLURM_PTY_PORT") && !getenv("OMPI_COMM_WORLD_SIZE");
    const int srun_count = own_step ? get_environment_count("SLURM_STEP_NUM_TASKS") : 1;
    const int mpirun_count =
        AMS_MAX(get_environment_count("OMPI_COMM_WORLD_SIZE"), get_environment_count("PMI_SIZE"));
    if (size == 1 && srun_count > 1)
        return ams_fail(err, AMS_BAD_INPUT,
                        "srun started %d separate copies, and each is rank 0: "
                        "use srun --mpi=pmix, or mpirun",
                        srun_count);
    if (size == 1 && mpirun_count > 1)
        return ams_fail(err, AMS_BAD_INPUT,
                        "mpirun started %d separate copies, and each is rank 0: use the mpirun of "
                        "the MPI library that amstudy was built with",
                        mpirun_count);
    return AMS_OK;
}

/* OpenBLAS's own handler for fork, which its serial builds lack. The pool restarts on demand. */
[[gnu::weak]] int blas_thread_shutdown_();

/* A threaded BLAS rounds differently, so only OPENBLAS_NUM_THREADS enables threads. An OpenMP build
 * of OpenBLAS does not read it, and follows OMP_NUM_THREADS unless it is told the count. The pool
 * that OpenBLAS starts when it is loaded would spin on every core for its first 2^26 cycles. */
static void configure_blas_threads() {
    const int thread_count = get_environment_count("OPENBLAS_NUM_THREADS");
    openblas_set_num_threads(thread_count);
    if (thread_count == 1 && blas_thread_shutdown_)
        blas_thread_shutdown_();
}

ams_communicator *ams_communicator_create_serial(ams_arena *arena) {
    ams_communicator *self = ams_new(arena, ams_communicator, 1);
    *self = (ams_communicator){.handle = MPI_COMM_NULL, .size = 1, .isa = ams_isa_detect()};
    return self;
}

ams_status ams_communicator_create(ams_arena *arena, ams_communicator **communicator,
                                   ams_error *err) {
    ams_communicator *self = *communicator = ams_communicator_create_serial(arena);
    configure_blas_threads();
    if (ams_launched()) {
        ams_mpi_start();
        self->handle = MPI_COMM_WORLD;
        MPI_Comm_rank(self->handle, &self->rank);
        MPI_Comm_size(self->handle, &self->size);
        self->channels = ams_new(arena, ams_channel, self->rank == 0 ? (size_t)self->size : 1);
        int isa = (int)self->isa;
        reduce(self->handle, &isa, 1, MPI_INT, MPI_MIN);
        self->isa = (ams_isa)isa;
    }
    return check_launcher(self->size, err);
}

MPI_Comm ams_communicator_get_handle(const ams_communicator *communicator) {
    return communicator->handle;
}

int ams_communicator_get_rank(const ams_communicator *communicator) {
    return communicator->rank;
}

int ams_communicator_get_size(const ams_communicator *communicator) {
    return communicator->size;
}

ams_isa ams_communicator_get_isa(const ams_communicator *communicator) {
    return communicator->isa;
}

static int get_severity(ams_status status) {
    return status == AMS_OK ? 0 : status == AMS_STOPPED ? 1 : status == AMS_BAD_INPUT ? 2 : 3;
}

ams_status ams_communicator_reduce_status(ams_communicator *communicator, ams_status status,
                                          ams_error *err) {
    if (communicator->size == 1)
        return status;
    struct {
        int severity, rank;
    } worst = {get_severity(status), communicator->rank};
    reduce(communicator->handle, &worst, 1, MPI_2INT, MPI_MAXLOC);
    if (worst.severity == 0)
        return AMS_OK;
    err->status = status;
    broadcast(communicator->handle, err, sizeof *err, worst.rank);
    return err->status;
}

void ams_communicator_broadcast(ams_communicator *communicator, void *bytes, size_t size) {
    if (communicator->size > 1)
        broadcast(communicator->handle, bytes, size, 0);
}

void ams_communicator_reduce_or(ams_communicator *communicator, void *bytes, size_t size) {
    for (size_t at = 0; communicator->size > 1 && at < size; at += LARGEST_MESSAGE)
        reduce(communicator->handle, (char *)bytes + at, (int)AMS_MIN(size - at, LARGEST_MESSAGE),
               MPI_BYTE, MPI_BOR);
}
