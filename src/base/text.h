/* Strings in arenas, and the pieces of helpful messages. */
#pragma once

#include "amstudy/error.h"
#include "base/arena.h"

char *ams_format(ams_arena *arena, const char *format, ...) AMS_PRINTF(2);

/* "a, b, c" */
const char *ams_join(ams_arena *arena, const char *const *names, size_t count);

/* How to mend an unknown name: "did you mean 'x'?" when one is close, or else "use one of: ...". */
const char *ams_suggest_name(ams_arena *arena, const char *unknown, const char *const *names,
                             size_t count);
