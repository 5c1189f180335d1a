#include "base/mpi_init.h"

#include <mpi.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

bool ams_launched() {
    return getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK") || getenv("PMI_RANK");
}

/* Sets TCP_NODELAY on descriptors 3 to 63, which include the PMIx socket. Otherwise Nagle's
 * algorithm delays MPI_Finalize by 40 ms. The call has no effect on other descriptors. */
static void set_tcp_nodelay() {
    enum { EARLY_DESCRIPTORS = 64 };
    for (int descriptor = STDERR_FILENO + 1; descriptor < EARLY_DESCRIPTORS; descriptor++)
        setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

static void finish_mpi() {
    int finished;
    MPI_Finalized(&finished);
    if (finished)
        return;
    if (ams_launched())
        set_tcp_nodelay();
    MPI_Finalize();
}

typedef struct {
    const char *variable, *value;
} setting;

/* Records never overlap, so MPI-IO needs no locks. ROMIO's plain driver takes none. OMPIO, the
 * second choice, would lock byte ranges, and a side file for a shared file pointer that HDF5 does
 * not use. */
static const setting WITHOUT_LOCKS[] = {{"ROMIO_FSTYPE_FORCE", "ufs:"},
                                        {"OMPI_MCA_io_ompio_priority", "1"},
                                        {"OMPI_MCA_fs_ufs_lock_algorithm", "1"},
                                        {"OMPI_MCA_sharedfp", "^lockedfile,sm"},
                                        {nullptr, nullptr}};

/* Alone, there is no fabric to probe, no daemon to start and no device to find. Nor may there be a
 * session directory: all such processes would share one, and remove it under each other. */
static const setting ALONE[] = {{"OMPI_MCA_pml", "ob1"},
                                {"OMPI_MCA_btl", "self"},
                                {"OMPI_MCA_ess", "singleton"},
                                {"OMPI_MCA_ess_singleton_isolated", "1"},
                                {"OMPI_MCA_orte_create_session_dirs", "0"},
                                {"HWLOC_PLUGINS_PATH", ""},
                                {"HWLOC_COMPONENTS", "no_os,stop"},
                                {nullptr, nullptr}};

static const setting SHARED_MEMORY[] = {{"OMPI_MCA_pml", "ob1"},
                                        {"OMPI_MCA_btl", "self,vader"},
                                        {"HWLOC_PLUGINS_PATH", ""},
                                        {nullptr, nullptr}};

static void unset(void *variable) {
    unsetenv(variable);
}

/* A user's own value always wins. Ours last until `arena` is cleared, or for good if it is null. */
static void prefer(ams_arena *arena, const setting *settings) {
    for (; settings->variable; settings++) {
        if (getenv(settings->variable))
            continue;
        setenv(settings->variable, settings->value, 0);
        if (arena)
            ams_arena_defer(arena, unset, (void *)settings->variable);
    }
}

static void restore(void *hidden) {
    const setting *original = hidden;
    setenv(original->variable, original->value, 1);
}

static void hide(ams_arena *arena, const char *variable) {
    const char *value = getenv(variable);
    if (!value)
        return;
    const setting original = {variable, ams_format(arena, "%s", value)};
    ams_arena_defer(arena, restore, ams_duplicate(arena, &original, 1, sizeof original));
    unsetenv(variable);
}

/* Whether mpirun put every rank on this host, with no scheduler or user's choice of transport. */
static bool is_plain_local_run() {
    AMS_SCRATCH(scratch);
    const char *const signs[] = {"SLURM_JOB_ID", "PBS_JOBID",    "LSB_JOBID",
                                 "PE_HOSTFILE",  "FLUX_JOB_ID",  "OMPI_MCA_pml",
                                 "OMPI_MCA_mtl", "OMPI_MCA_btl", "OMPI_MCA_mca_base_param_files"};
    for (size_t i = 0; i < AMS_COUNT_OF(signs); i++)
        if (getenv(signs[i]))
            return false;
    const char *home = getenv("HOME");
    if (home && access(ams_format(scratch, "%s/.openmpi/mca-params.conf", home), F_OK) == 0)
        return false;
    const char *all = getenv("OMPI_COMM_WORLD_SIZE"), *local = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    return all && local && strcmp(all, local) == 0;
}

void ams_mpi_start() {
    int started, thread_level;
    MPI_Initialized(&started);
    if (started)
        return;
    AMS_SCRATCH(scratch);
    if (ams_launched()) {
        prefer(nullptr, WITHOUT_LOCKS); /* not read until a file is opened */
    } else {
        prefer(scratch, ALONE);
        hide(scratch, "SLURM_NODELIST"); /* or Open MPI aborts for want of srun's PMI */
    }
    if (is_plain_local_run())
        prefer(scratch, SHARED_MEMORY);
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &thread_level);
    atexit(finish_mpi);
}
