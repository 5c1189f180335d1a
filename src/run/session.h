/* What a stage needs of its session. */
#pragma once

#include "run/lease.h"
#include "run/stage.h"

struct ams_session {
    ams_communicator *communicator;
    const char *path;
    ams_lease *lease; /* on rank 0 */

    /* Whether every rank writes its own records. Otherwise rank 0 writes them all. */
    bool parallel_writes;

    /* The file is open for reading, for writing, or not at all. Every rank's open is a request to a
     * cluster's metadata server, so it stays open for as long as it can. */
    ams_store *store;
    ams_arena opening;

    int sync_errno;       /* of a failed sync, or 0 */
    double sync_deadline; /* 0 if no record has been written since the last sync */
};

/* Whether this rank writes records to the file itself. */
bool ams_session_is_writer(const ams_session *session);

/* Collective. Opens the file for writing on the ranks that write. */
ams_status ams_session_begin_writes(ams_session *session, ams_error *err);

/* Has the records that this rank just wrote synced to disk within a few seconds. */
void ams_session_schedule_sync(ams_session *session);

/* Collective. Closes the file, and returns the worst `status` of any rank. No rank
 * returns before all have closed it, so the next open sees every record. */
ams_status ams_session_end_writes(ams_session *session, ams_status status, ams_error *err);

/* Closes a file that is open for reading. */
void ams_session_close(ams_session *session);
