#include "run/session.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/cancellation.h"
#include "base/text.h"

constexpr double SYNC_DELAY_SECONDS = 2;
constexpr long LUSTRE_MAGIC = 0x0BD00BD0;
constexpr long GPFS_MAGIC = 0x47504653;

static ams_status check_writable(const char *path, ams_error *err) {
    struct stat status;
    if (stat(path, &status) != 0)
        return AMS_OK;
    if (!S_ISREG(status.st_mode))
        return ams_fail(err, AMS_BAD_INPUT, "cannot write %s: it is not a regular file", path);
    if (access(path, W_OK) != 0)
        return ams_fail(err, AMS_BAD_INPUT, "cannot write %s: %s", path, strerror(errno));
    return AMS_OK;
}

/* Ranks write to the same pages, which is safe only if the clients' caches are coherent. NFS's are
 * not, and a FUSE or overlay mount can hide it, so only known parallel file systems qualify. */
static ams_status choose_writers(ams_session *session, ams_error *err) {
    AMS_SCRATCH(scratch);
    const char *mode = getenv("AMSTUDY_WRITERS");
    struct statfs mount;
    if (!mode || !*mode)
        session->parallel_writes =
            statfs(ams_store_companion(scratch, session->path, AMS_LEASE_SUFFIX), &mount) == 0 &&
            (mount.f_type == LUSTRE_MAGIC || mount.f_type == GPFS_MAGIC);
    else if (strcmp(mode, "all") == 0 || strcmp(mode, "one") == 0)
        session->parallel_writes = strcmp(mode, "all") == 0;
    else
        return ams_fail(err, AMS_BAD_INPUT, "AMSTUDY_WRITERS is '%s'; set it to one or all", mode);
    session->parallel_writes &= ams_communicator_get_size(session->communicator) > 1;
    return AMS_OK;
}

static ams_status acquire_file(ams_arena *arena, ams_session *session, ams_error *err) {
    AMS_TRY(check_writable(session->path, err));
    AMS_TRY(ams_lease_take(arena, session->path, &session->lease, err));
    ams_store_remove_temporary_file(session->path);
    return choose_writers(session, err);
}

void ams_session_close(ams_session *session) {
    ams_arena_clear(&session->opening);
    session->store = nullptr;
}

/* HDF5 does not buffer records, and fdatasync covers the writes of every descriptor of the file. */
static void sync_records(ams_session *session) {
    if (session->sync_deadline == 0)
        return;
    session->sync_deadline = 0;
    const int descriptor = open(session->path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0 || (fdatasync(descriptor) != 0 && errno != EINVAL))
        session->sync_errno = errno;
    if (descriptor >= 0)
        close(descriptor);
}

/* Runs from ams_stop_check, so that a sync does not wait for the end of a long task. */
static bool poll_sync(void *context) {
    ams_session *session = context;
    if (ams_seconds() > session->sync_deadline)
        sync_records(session);
    return false;
}

static void end_session(void *session) {
    ams_session_close(session);
    sync_records(session);
}

ams_status ams_session_begin(ams_arena *arena, ams_communicator *communicator, const char *path,
                             ams_session **session, ams_error *err) {
    *session = ams_new(arena, ams_session, 1);
    **session = (ams_session){.communicator = communicator, .path = ams_format(arena, "%s", path)};
    const ams_status status =
        ams_communicator_get_rank(communicator) == 0 ? acquire_file(arena, *session, err) : AMS_OK;
    ams_arena_defer(arena, end_session, *session);
    ams_stop_request_attach(arena, (ams_stop_request){.poll = poll_sync, .context = *session});
    ams_communicator_broadcast(communicator, &(*session)->parallel_writes, sizeof(bool));
    return ams_communicator_reduce_status(communicator, status, err);
}

ams_status ams_session_store(ams_session *session, ams_store **store, ams_error *err) {
    if (!session->store)
        AMS_TRY(ams_store_open(&session->opening, session->path, &session->store, err));
    *store = session->store;
    return AMS_OK;
}

bool ams_session_is_writer(const ams_session *session) {
    return session->parallel_writes || ams_communicator_get_rank(session->communicator) == 0;
}

void ams_session_schedule_sync(ams_session *session) {
    if (session->sync_deadline == 0)
        session->sync_deadline = ams_seconds() + SYNC_DELAY_SECONDS;
}

ams_status ams_session_begin_writes(ams_session *session, ams_error *err) {
    ams_communicator *communicator = session->communicator;
    const bool writes = ams_session_is_writer(session);
    if (writes)
        ams_session_close(session);
    /* A rank that failed alone in the collective open would leave the others waiting. */
    AMS_TRY(ams_communicator_reduce_status(
        communicator, writes ? check_writable(session->path, err) : AMS_OK, err));
    MPI_Comm writers =
        session->parallel_writes ? ams_communicator_get_handle(communicator) : MPI_COMM_NULL;
    const ams_status status = writes ? ams_store_open_writable(&session->opening, session->path,
                                                               writers, &session->store, err)
                                     : AMS_OK;
    return ams_communicator_reduce_status(communicator, status, err);
}

ams_status ams_session_end_writes(ams_session *session, ams_status status, ams_error *err) {
    ams_session_close(session);
    if (session->sync_errno)
        status = ams_fail(
            err, AMS_FAILED,
            "cannot sync %s to disk: %s. Check the free space, and run the same command again",
            session->path, strerror(session->sync_errno));
    return ams_communicator_reduce_status(session->communicator, status, err);
}

ams_status ams_session_finish(ams_session *session, ams_error *err) {
    sync_records(session);
    return ams_session_end_writes(session, AMS_OK, err);
}
