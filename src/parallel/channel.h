/* Messages between rank 0 and the workers. Nothing relies on MPI to buffer a send. MPI's own waits
 * spin; these sleep, and so leave the core to a rank that has work. */
#pragma once

#include "parallel/communicator.h"

constexpr int AMS_CHANNEL_CAPACITY = 16;

/* A ring of the sends to one rank that may be incomplete. */
typedef struct {
    MPI_Request requests[AMS_CHANNEL_CAPACITY];
    ams_arena buffers[AMS_CHANNEL_CAPACITY];
    size_t started_count, completed_count;
} ams_channel;

struct ams_communicator {
    MPI_Comm handle;
    int rank, size;
    ams_isa isa;
    ams_channel *channels; /* by destination: [size] on rank 0, [1] on a worker; null without MPI */
};

/** Copies `header` and `payload` into one message to `rank`. Waits only while AMS_CHANNEL_CAPACITY
 *  earlier messages to that rank are incomplete. */
void ams_channel_send(ams_communicator *communicator, int rank, const void *header,
                      size_t header_size, const void *payload, size_t payload_size);

/** Returns the next message, which `arena` owns, and sets `sender`; or null if none has arrived. */
const void *ams_channel_receive(ams_arena *arena, ams_communicator *communicator, int *sender);

/** Waits until all of this rank's sends are complete. */
void ams_channel_flush(ams_communicator *communicator);

/** One pause in a wait that began at `since`, short beside the time already waited. */
void ams_sleep_with_backoff(double since);

/** As MPI_Wait. */
void ams_request_wait(MPI_Request *request);
