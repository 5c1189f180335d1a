#include "parallel/progress.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cancellation.h"
#include "base/text.h"

enum { BAR_WIDTH = 24 };
static const double BAR_DELAY = 0.5, BAR_INTERVAL = 0.1;
static const double LOG_DELAY = 5, LONGEST_LOG_INTERVAL = 300;
static const char ERASE_LINE[] = "\r\033[K";

/* mpirun reads its ranks' messages from a pipe, and passes them to its own standard error. */
static bool launcher_has_terminal() {
    AMS_SCRATCH(scratch);
    struct stat ours;
    char target[sizeof "/dev/pts"] = "";
    return getenv("OMPI_COMM_WORLD_SIZE") && fstat(STDERR_FILENO, &ours) == 0 &&
           S_ISFIFO(ours.st_mode) &&
           readlink(ams_format(scratch, "/proc/%d/fd/2", getppid()), target, sizeof target - 1) >
               0 &&
           (strcmp(target, "/dev/pts") == 0 || strcmp(target, "/dev/tty") == 0);
}

ams_progress ams_progress_start(const char *label) {
    const char *terminal = getenv("TERM");
    const bool dumb = terminal && strcmp(terminal, "dumb") == 0;
    const bool on_terminal = !dumb && (isatty(STDERR_FILENO) || launcher_has_terminal());
    const double now = ams_seconds();
    return (ams_progress){label,       now,   now + (on_terminal ? BAR_DELAY : LOG_DELAY),
                          on_terminal, false, "tasks"};
}

static const char *duration(ams_arena *arena, double seconds) {
    if (seconds < 100)
        return ams_format(arena, "%.0f s", ceil(seconds));
    if (seconds < 6000)
        return ams_format(arena, "%.0f min", seconds / 60);
    return ams_format(arena, "%.1f h", seconds / 3600);
}

void ams_progress_show(ams_progress *progress, ams_progress_counts progress_counts) {
    const double now = ams_seconds(), elapsed = now - progress->start;
    if (now < progress->next_showing)
        return;
    AMS_SCRATCH(scratch);
    const char *text = ams_format(scratch, "%zu of %zu %s", progress_counts.done,
                                  progress_counts.tasks, progress->unit);
    if (progress_counts.fraction > 0)
        text = ams_format(scratch, "%s, %s left", text,
                          duration(scratch, elapsed * fmax(0, 1 / progress_counts.fraction - 1)));
    if (progress->on_terminal) {
        char bar[BAR_WIDTH + 1] = "";
        memset(bar, '#', (size_t)(BAR_WIDTH * fmin(progress_counts.fraction, 1)));
        fprintf(stderr, "%s%s [%-*s] %s", ERASE_LINE, progress->label, BAR_WIDTH, bar, text);
    } else {
        fprintf(stderr, "%s: %s\n", progress->label, text);
    }
    progress->shown = true;
    progress->next_showing =
        now + (progress->on_terminal ? BAR_INTERVAL : fmin(elapsed, LONGEST_LOG_INTERVAL));
}

void ams_progress_end(const ams_progress *progress, ams_progress_counts progress_counts) {
    if (!progress->shown)
        return;
    AMS_SCRATCH(scratch);
    fprintf(stderr, "%s%s: %zu of %zu %s in %s\n", progress->on_terminal ? ERASE_LINE : "",
            progress->label, progress_counts.done, progress_counts.tasks, progress->unit,
            duration(scratch, ams_seconds() - progress->start));
}
