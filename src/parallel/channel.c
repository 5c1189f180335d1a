#include "parallel/channel.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "base/cancellation.h"

constexpr double SPIN_SECONDS = 100e-6;
constexpr double MAX_SLEEP_SECONDS = 4e-3;
constexpr int MESSAGE_TAG = 1;

void ams_sleep_with_backoff(double since) {
    const double waited = ams_seconds() - since;
    if (waited > SPIN_SECONDS)
        nanosleep(&(struct timespec){0, (long)(1e9 * fmin(waited / 32, MAX_SLEEP_SECONDS))},
                  nullptr);
}

void ams_request_wait(MPI_Request *request) {
    const double since = ams_seconds();
    for (int done; MPI_Test(request, &done, MPI_STATUS_IGNORE), !done;)
        ams_sleep_with_backoff(since);
}

/* Frees the completed sends, and waits until at most `max_pending` remain. */
static void complete_sends(ams_channel *channel, size_t max_pending) {
    for (; channel->completed_count < channel->started_count; channel->completed_count++) {
        const size_t slot = channel->completed_count % AMS_CHANNEL_CAPACITY;
        int done;
        MPI_Test(&channel->requests[slot], &done, MPI_STATUS_IGNORE);
        if (!done && channel->started_count - channel->completed_count <= max_pending)
            return;
        ams_request_wait(&channel->requests[slot]);
        ams_arena_clear(&channel->buffers[slot]);
    }
}

/* Messages count 8-byte words, so that an int covers 16 GB. */
void ams_channel_send(ams_communicator *communicator, int rank, const void *header,
                      size_t header_size, const void *payload, size_t payload_size) {
    ams_channel *channel = &communicator->channels[rank];
    complete_sends(channel, AMS_CHANNEL_CAPACITY - 1);
    const size_t slot = channel->started_count++ % AMS_CHANNEL_CAPACITY;
    const size_t word_count = (header_size + payload_size + 7) / 8;
    uint64_t *words = ams_new(&channel->buffers[slot], uint64_t, word_count);
    void *body = mempcpy(words, header, header_size);
    if (payload_size)
        memcpy(body, payload, payload_size);
    MPI_Isend(words, (int)word_count, MPI_UINT64_T, rank, MESSAGE_TAG, communicator->handle,
              &channel->requests[slot]);
}

const void *ams_channel_receive(ams_arena *arena, ams_communicator *communicator, int *sender) {
    MPI_Status status;
    int arrived = 0, word_count;
    for (int probe = 0; probe < 2 && !arrived; probe++) /* the first miss polls the network */
        MPI_Iprobe(MPI_ANY_SOURCE, MESSAGE_TAG, communicator->handle, &arrived, &status);
    if (!arrived)
        return nullptr;
    MPI_Get_count(&status, MPI_UINT64_T, &word_count);
    uint64_t *words = ams_new(arena, uint64_t, (size_t)word_count);
    *sender = status.MPI_SOURCE;
    MPI_Recv(words, word_count, MPI_UINT64_T, *sender, MESSAGE_TAG, communicator->handle,
             MPI_STATUS_IGNORE);
    return words;
}

void ams_channel_flush(ams_communicator *communicator) {
    const int channel_count = communicator->rank == 0 ? communicator->size : 1;
    for (int rank = 0; communicator->channels && rank < channel_count; rank++)
        complete_sends(&communicator->channels[rank], 0);
}
