/* For LD_PRELOAD: other file systems and MPI libraries. Each variable enables one mock.
 *
 *   MOCK_NFS       A file named *.h5 is cached by each process from open to close or sync. Changed
 *                  pages are then written back whole, after a delay. statfs is unchanged.
 *   MOCK_LUSTRE    statfs reports Lustre.
 *   MOCK_SSEND     No send is buffered.
 *   MOCK_SYNC_EIO  fdatasync fails. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define REAL(function) ((typeof(&(function)))dlsym(RTLD_NEXT, #function))

enum { PAGE_BYTES = 4096, MAX_DESCRIPTORS = 1024, WRITE_BACK_MICROSECONDS = 30000 };

/* By the caller's descriptor, which is a memory file. `clean` holds what was last fetched or
 * written back. */
static struct {
    int server;
    char *clean;
    size_t size;
} caches[MAX_DESCRIPTORS];

static void require(bool condition) {
    if (!condition)
        abort();
}

static int open_cached(int server) {
    struct stat status;
    const int cache = memfd_create("page cache", MFD_CLOEXEC);
    require(cache >= 0 && cache < MAX_DESCRIPTORS && fstat(server, &status) == 0);
    const ssize_t size = status.st_size;
    char *clean = caches[cache].clean = malloc(size + 1);
    require(pread(server, clean, size, 0) == size && pwrite(cache, clean, size, 0) == size);
    caches[cache].server = server;
    caches[cache].size = size;
    return cache;
}

static void write_back(int cache) {
    char page[PAGE_BYTES];
    bool delayed = false;
    for (size_t at = 0; at < caches[cache].size; at += PAGE_BYTES) {
        const ssize_t size = pread(cache, page, PAGE_BYTES, (off_t)at);
        require(size > 0 && at + size <= caches[cache].size); /* a results file never grows */
        if (memcmp(page, caches[cache].clean + at, size) == 0)
            continue;
        if (!delayed)
            usleep(WRITE_BACK_MICROSECONDS);
        delayed = true;
        memcpy(caches[cache].clean + at, page, size);
        require(pwrite(caches[cache].server, page, size, (off_t)at) == size);
    }
}

#pragma GCC visibility push(default)
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */

int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest);
    const bool has_mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
    const mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    const char *extension = strrchr(path, '.');
    if (!getenv("MOCK_NFS") || !extension || strcmp(extension, ".h5") != 0)
        return REAL(open)(path, flags, mode);
    const int server = REAL(open)(path, (flags & ~O_ACCMODE) | O_RDWR, mode);
    return server < 0 ? server : open_cached(server);
}

[[gnu::alias("open")]] int open64(const char *path, int flags, ...);

int close(int descriptor) {
    if (descriptor >= 0 && descriptor < MAX_DESCRIPTORS && caches[descriptor].clean) {
        write_back(descriptor);
        REAL(close)(caches[descriptor].server);
        free(caches[descriptor].clean);
        caches[descriptor].clean = nullptr;
    }
    return REAL(close)(descriptor);
}

int fdatasync(int descriptor) {
    for (int cache = 0; cache < MAX_DESCRIPTORS; cache++)
        if (caches[cache].clean)
            write_back(cache);
    errno = EIO;
    return getenv("MOCK_SYNC_EIO") ? -1 : REAL(fdatasync)(descriptor);
}

int statfs(const char *path, struct statfs *mount) {
    const int result = REAL(statfs)(path, mount);
    if (getenv("MOCK_LUSTRE") && strstr(path, ".amstudy-lease"))
        mount->f_type = 0x0BD00BD0;
    return result;
}

int MPI_Send(const void *buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm ranks) {
    return (getenv("MOCK_SSEND") ? PMPI_Ssend : PMPI_Send)(buffer, count, type, rank, tag, ranks);
}

int MPI_Isend(const void *buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm ranks,
              MPI_Request *request) {
    return (getenv("MOCK_SSEND") ? PMPI_Issend : PMPI_Isend)(buffer, count, type, rank, tag, ranks,
                                                             request);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
