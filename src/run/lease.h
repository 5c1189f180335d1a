/* Keeps two runs off one results file, without the file locks that NFS and Lustre often lack.
 *
 * The lease is a small file beside the results that names its owner, who touches it every few
 * seconds. It is free once the owner is known to be dead, or has not touched it for a minute. */
#pragma once

#include "amstudy/error.h"
#include "base/arena.h"

constexpr char AMS_LEASE_SUFFIX[] = ".amstudy-lease";

typedef struct ams_lease ams_lease;

/* For one process. The arena gives it up. */
ams_status ams_lease_take(ams_arena *arena, const char *results, ams_lease **lease, ams_error *err);

/* Fails if another run has taken it over, as one may while this process is suspended. */
ams_status ams_lease_check(const ams_lease *lease, ams_error *err);
