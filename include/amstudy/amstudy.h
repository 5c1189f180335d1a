/* The C API: run any command in this process, or open a results file and predict from arrays.
 *
 *     ams_fitted *fitted;
 *     ams_error err;
 *     if (ams_fitted_open("fit.h5", &fitted, &err) != AMS_OK ||
 *         ams_fitted_predict(fitted, NULL, rows, settings, value, lo, hi, NULL, &err) != AMS_OK)
 *         fprintf(stderr, "%s\n", err.message);
 *     ams_fitted_close(fitted);
 *
 * Call it from one thread at a time. It installs no signal handler. OpenBLAS is held to one thread
 * during a call, and no longer. Models with FFF physics start MPI if it is not running, so a
 * program that calls MPI_Init does that first. If memory runs out, the call returns AMS_FAILED and
 * leaks its work; close the handle that it used. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "amstudy/error.h"

#define AMS_API __attribute__((visibility("default")))

typedef struct ams_fitted ams_fitted;

AMS_API const char *ams_version(void);

/* Either function may be null. Neither may call this library. */
typedef struct {
    /* Called about 20 times a second. If it returns nonzero, the call ends with AMS_STOPPED. */
    int (*is_stop_requested)(void *context);
    /* Gets the messages that the program prints beside a table. Without it, those of
     * ams_command_execute go to standard error, and ams_fitted_predict has none. */
    void (*receive_note)(const char *text, int is_warning, void *context);
    void *context;
} ams_callbacks;

/* Copies `callbacks`, for the later calls of this thread. Null removes them. */
AMS_API void ams_set_callbacks(const ams_callbacks *callbacks);

/* The contents of a CSV or YAML file that a command reads from memory wherever a path is `name`. */
typedef struct {
    const char *name, *text;
} ams_memory_file;

/* The table that a command prints. The cells are [row_count][column_count]. */
typedef struct {
    size_t row_count, column_count;
    const char *const *column_names;
    const double *numbers;    /* NaN for text and for an empty cell */
    const char *const *texts; /* null for a number and for an empty cell */
} ams_answer;

/** Runs a command as the program does, on this process alone, even under mpirun. Output that is no
 *  table, as from `check`, goes to standard output. It uses getopt_long, and so changes `optind`.
 *  @param arguments  The command line after `amstudy`, ending with null, as in
 *                    {"optimize", "fit.h5", "--maximize", "build_rate", NULL}.
 *  @param files      [file_count]; may be null if that is 0.
 *  @param answer     Receives the table, or null if there is none. A failure has one too if only
 *                    some rows failed. The caller frees it. */
AMS_API ams_status ams_command_execute(const char *const *arguments, const ams_memory_file *files,
                                       size_t file_count, ams_answer **answer, ams_error *err);

/* Accepts null. */
AMS_API void ams_answer_free(ams_answer *answer);

/* On failure, `*fitted` is null. */
AMS_API ams_status ams_fitted_open(const char *path, ams_fitted **fitted, ams_error *err);

/* Accepts null. */
AMS_API void ams_fitted_close(ams_fitted *fitted);

/* The columns of the arrays below. A name, such as "speed_mm_s", is null past the last. */
AMS_API size_t ams_fitted_input_count(const ams_fitted *fitted);
AMS_API size_t ams_fitted_output_count(const ams_fitted *fitted);
AMS_API const char *ams_fitted_input_name(const ams_fitted *fitted, size_t input);
AMS_API const char *ams_fitted_output_name(const ams_fitted *fitted, size_t output);

/* The number that stands for a label, such as a material, in a categorical input. */
AMS_API double ams_fitted_label(ams_fitted *fitted, size_t input, const char *text);

typedef enum { AMS_FIELD_OTHER, AMS_FIELD_NUMBER, AMS_FIELD_LABEL } ams_field_kind;

/* How `amstudy predict` reads a column of a CSV file. */
typedef struct {
    ams_field_kind kind; /* AMS_FIELD_OTHER if it is no input, needs a conversion or names files */
    size_t input;        /* for the other kinds: its column in `settings` below */
} ams_field_match;

/* Matches `header_row`, the first line of a CSV file, to the inputs. `fields` is [field_count]. */
AMS_API ams_status ams_fitted_match_headers(ams_fitted *fitted, const char *header_row,
                                            size_t field_count, ams_field_match *fields,
                                            ams_error *err);

/* `settings` is [rows][inputs], with NaN for an input that the study holds fixed or need not know.
 * `value`, `lo` and `hi` are [rows][outputs]; the last two bound a new print with 90% probability.
 * `extrapolated` is [rows]. Any of `lo`, `hi` and `extrapolated` may be null, and so may `model`,
 * to use the most trustworthy one. An output that no model can answer for is NaN; if that is all of
 * them, the call fails and says why. */
AMS_API ams_status ams_fitted_predict(ams_fitted *fitted, const char *model, size_t rows,
                                      const double *settings, double *value, double *lo, double *hi,
                                      int *extrapolated, ams_error *err);

#ifdef __cplusplus
}
#endif
