#include "run/lease.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/cancellation.h"
#include "base/text.h"
#include "store/store.h"

enum { EXPIRY_SECONDS = 60, RENEWAL_SECONDS = 2, LINE_SIZE = 512 };

/* Long enough for a killed owner to finish dying, or a new one to sign its lease. */
static const double ACQUIRE_TIMEOUT_SECONDS = 1.5;

struct ams_lease {
    const char *results, *path;
    const char *machine;   /* "HOST PID_NAMESPACE": where a process id means the same */
    const char *signature; /* "PID START_TIME MACHINE\n" */
    int file;
    pthread_t renewer;
    sem_t released;
};

/* Leaves the line empty if there is none. Returns the file's age in seconds, or -1. */
static double read_line(const char *path, char line[LINE_SIZE]) {
    line[0] = '\0';
    FILE *file = fopen(path, "re");
    if (!file)
        return -1;
    struct stat status = {0};
    fstat(fileno(file), &status);
    if (!fgets(line, LINE_SIZE, file))
        line[0] = '\0';
    fclose(file);
    return AMS_MAX(difftime(time(nullptr), status.st_mtime), 0);
}

/* Tells a process from a later one with its id. It is 0 for one that is dead or hidden from us. */
static unsigned long long get_start_time(long pid) {
    AMS_SCRATCH(scratch);
    char line[LINE_SIZE];
    read_line(ams_format(scratch, "/proc/%ld/stat", pid), line);
    const char *field = strrchr(line, ')'); /* the end of field 2; the state is 3 */
    if (!field || field[2] == 'Z')
        return 0;
    for (int number = 2; field && number < 22; number++)
        field = strchr(field + 1, ' ');
    return field ? strtoull(field, nullptr, 10) : 0;
}

static const char *get_machine_id(ams_arena *arena) {
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    struct stat pids = {0};
    stat("/proc/self/ns/pid", &pids);
    return ams_format(arena, "%s %llu\n", host, (unsigned long long)pids.st_ino);
}

typedef struct {
    char line[LINE_SIZE];
    long pid; /* 0 if the lease is not signed */
    const char *machine;
    bool local, alive; /* only a local owner is known to be alive */
    double age;
} holder;

static void identify(const ams_lease *lease, holder *owner) {
    owner->age = read_line(lease->path, owner->line);
    char *rest;
    owner->pid = strtol(owner->line, &rest, 10);
    const unsigned long long started = strtoull(rest, &rest, 10);
    owner->machine = rest + strspn(rest, " ");
    const bool another_users = owner->pid > 0 && kill((pid_t)owner->pid, 0) != 0 && errno == EPERM;
    owner->local = started && !another_users && strcmp(owner->machine, lease->machine) == 0;
    owner->alive = owner->local && get_start_time(owner->pid) == started;
}

static ams_status refuse(const ams_lease *lease, const holder *owner, ams_error *err) {
    AMS_SCRATCH(scratch);
    const char *advice = owner->local
                             ? "Wait for it to end, or choose another output with -o"
                             : ams_format(scratch, "If that run is dead, its lease ends in %.0f s",
                                          EXPIRY_SECONDS - owner->age);
    return ams_fail(err, AMS_BAD_INPUT, "%s is in use by another run (process %ld on %.*s). %s",
                    lease->results, owner->pid, (int)strcspn(owner->machine, " \n"), owner->machine,
                    advice);
}

static void pause_briefly() {
    nanosleep(&(struct timespec){0, 20000000}, nullptr);
}

/* Creates the lease, once any earlier one is free. */
static ams_status claim(ams_lease *lease, bool *contested, ams_error *err) {
    const double start = ams_seconds();
    while ((lease->file = open(lease->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) < 0) {
        if (errno != EEXIST)
            return ams_fail(err, errno == ENOSPC || errno == EDQUOT ? AMS_FAILED : AMS_BAD_INPUT,
                            "cannot write %s: %s", lease->results, strerror(errno));
        *contested = true;
        holder owner;
        identify(lease, &owner);
        const bool timed_out = ams_seconds() - start >= ACQUIRE_TIMEOUT_SECONDS;
        const bool abandoned = owner.local ? !owner.alive
                                           : owner.age > EXPIRY_SECONDS ||
                                                 (timed_out && owner.age >= 0 && !owner.line[0]);
        if (abandoned && (unlink(lease->path) == 0 || errno == ENOENT))
            continue;
        if (timed_out)
            return refuse(lease, &owner, err);
        pause_briefly();
    }
    return AMS_OK;
}

static void *renew(void *context) {
    ams_lease *lease = context;
    while (sem_timedwait(&lease->released, &(struct timespec){time(nullptr) + RENEWAL_SECONDS, 0}))
        futimens(lease->file, nullptr);
    return nullptr;
}

static bool is_held(const ams_lease *lease) {
    char line[LINE_SIZE];
    read_line(lease->path, line);
    return strcmp(line, lease->signature) == 0;
}

static void release(void *resource) {
    ams_lease *lease = resource;
    sem_post(&lease->released);
    pthread_join(lease->renewer, nullptr);
    sem_destroy(&lease->released);
    close(lease->file);
    if (is_held(lease))
        unlink(lease->path);
}

/* Closing is what sends the signature to an NFS server, for other hosts to read. */
static int sign(ams_lease *lease) {
    if (dprintf(lease->file, "%s", lease->signature) < 0 || close(dup(lease->file)) != 0)
        return errno;
    sem_init(&lease->released, 0, 0);
    return pthread_create(&lease->renewer, nullptr, renew, lease);
}

ams_status ams_lease_take(ams_arena *arena, const char *results, ams_lease **lease,
                          ams_error *err) {
    ams_lease *self = *lease = ams_new(arena, ams_lease, 1);
    self->results = results;
    self->path = ams_store_companion(arena, results, AMS_LEASE_SUFFIX);
    self->machine = get_machine_id(arena);
    self->signature =
        ams_format(arena, "%d %llu %s", getpid(), get_start_time(getpid()), self->machine);
    bool contested = false;
    AMS_TRY(claim(self, &contested, err));
    const int error = sign(self);
    if (error) {
        close(self->file);
        unlink(self->path);
        return ams_fail(err, AMS_FAILED, "cannot write %s: %s", results, strerror(error));
    }
    ams_arena_defer(arena, release, self);
    if (contested) /* another run that found the same dead lease may still remove ours instead */
        pause_briefly();
    return ams_lease_check(self, err);
}

ams_status ams_lease_check(const ams_lease *lease, ams_error *err) {
    if (is_held(lease))
        return AMS_OK;
    return ams_fail(err, AMS_FAILED, "%s is in use by another run, which took over its lease",
                    lease->results);
}
