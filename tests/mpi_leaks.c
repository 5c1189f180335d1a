/* Linked into sanitized builds. Open MPI never frees what its plug-ins allocate as they load, and
 * unloads them before a suppression could name them. */
#include <mpi.h>
#include <sanitizer/lsan_interface.h>
#include <stdlib.h>

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    __lsan_disable();
    const int result = PMPI_Init_thread(argc, argv, required, provided);
    __lsan_enable();
    return result;
}

/* Under a launcher, threads of Open MPI's own do the same, so only runs without one are checked. */
__attribute__((visibility("default"))) int __lsan_is_turned_off() { // NOLINT: its given name
    return getenv("OMPI_COMM_WORLD_SIZE") != nullptr;
}
