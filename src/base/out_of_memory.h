/* What happens when an arena cannot allocate. */
#pragma once

/* Called first, unless it is null. If it returns, the process ends with status 1. */
extern thread_local void (*ams_out_of_memory_handler)();
