/* Status codes and the message that goes with them. */
#pragma once

/* Clients may use any version of C or C++. */
#if (defined(__cplusplus) && __cplusplus >= 201703L) ||                                            \
    (defined(__STDC_VERSION__) && __STDC_VERSION__ >= 202311L)
#define AMS_NODISCARD [[nodiscard]]
#else
#define AMS_NODISCARD
#endif

/* Each value is the program's exit status. */
typedef enum AMS_NODISCARD {
    AMS_OK = 0,
    AMS_FAILED = 1,    /* the work itself failed: a solve, a fit, the disk */
    AMS_BAD_INPUT = 2, /* the user can fix it, and the message says how */
    AMS_STOPPED = 75,  /* a signal or the time limit ended the work early */
} ams_status;

typedef struct {
    ams_status status;
    char message[1020];
} ams_error;

#define AMS_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

void ams_error_set(ams_error *err, ams_status status, const char *format, ...) AMS_PRINTF(3);

/* Puts a place, such as "prints.csv:7", before the message. Returns the error's status. */
ams_status ams_error_locate(ams_error *err, const char *format, ...) AMS_PRINTF(2);

/* Sets the error and yields its status: `return ams_fail(err, AMS_FAILED, "...")`. */
#define ams_fail(err, status, ...) (ams_error_set((err), (status), __VA_ARGS__), (status))

/* Returns early on failure. Nothing leaks, because arenas own every resource. */
#define AMS_TRY(call)                                                                              \
    do {                                                                                           \
        const ams_status status_ = (call);                                                         \
        if (status_ != AMS_OK)                                                                     \
            return status_;                                                                        \
    } while (0)
