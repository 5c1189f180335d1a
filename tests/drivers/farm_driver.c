/* A made-up study that takes the farm and the store where no real one goes on demand.
 *
 *     farm_driver OUT.h5 [NAME=NUMBER]...
 *
 * Task i of table t has the record {i, t, i / 2}. The names are those of `options`. */
#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/cancellation.h"
#include "base/text.h"
#include "run/stage.h"

typedef struct {
    double tables, tasks;
    double seconds;   /* that each task sleeps */
    double fail_each; /* every so many tasks fail by themselves */
    double error_at;  /* this task ends the run, unless it is 0 */
    double spoil_at;  /* this task wipes task 0's record, as a shared file system might */
    double map;       /* 1 checks ams_communicator_map_rows instead */
    double threads;   /* 1 prints the number of BLAS threads instead */
} options;

typedef struct {
    const options *given;
    const char *path;
    size_t number;
} table_context;

static options parse(int argc, char **argv) {
    options given = {.tables = 1, .tasks = 100};
    const struct {
        const char *name;
        double *value;
    } known[] = {{"tables=", &given.tables},     {"tasks=", &given.tasks},
                 {"seconds=", &given.seconds},   {"fail_each=", &given.fail_each},
                 {"error_at=", &given.error_at}, {"spoil_at=", &given.spoil_at},
                 {"map=", &given.map},           {"threads=", &given.threads}};
    for (int a = 2; a < argc; a++)
        for (size_t k = 0; k < AMS_COUNT_OF(known); k++)
            if (strncmp(argv[a], known[k].name, strlen(known[k].name)) == 0)
                *known[k].value = strtod(argv[a] + strlen(known[k].name), nullptr);
    return given;
}

static ams_status sleep_for(double seconds, ams_error *err) {
    const double end = ams_seconds() + seconds;
    while (seconds > 0) {
        usleep((useconds_t)(1e6 * AMS_MIN(seconds, 0.1)));
        if (seconds > 0.1)
            AMS_TRY(ams_stop_check(err));
        seconds = end - ams_seconds();
    }
    return AMS_OK;
}

/* Replaces the number that only task 0 of a spoilt run holds, wherever it lies in the file. */
static void spoil(const char *path, double marker) {
    FILE *file = fopen(path, "r+b");
    char bytes[1 << 16];
    const size_t size = fread(bytes, 1, sizeof bytes, file);
    const char *found = memmem(bytes, size, &marker, sizeof marker);
    if (found) {
        fseek(file, found - bytes, SEEK_SET);
        fwrite(&(double){0}, sizeof(double), 1, file);
    }
    fclose(file);
}

static ams_status compute(void *context, size_t first, size_t count, double *records,
                          struct ams_failures *failures, ams_error *err) {
    static const double MARKER = 0.123456789;
    const table_context *table = context;
    const options *given = table->given;
    for (size_t task = first; task < first + count; task++, records += 3) {
        AMS_SCRATCH(scratch);
        AMS_TRY(sleep_for(given->seconds, err));
        if (task && task == (size_t)given->error_at)
            return ams_fail(err, AMS_FAILED, "task %zu broke the run", task);
        if (task && task == (size_t)given->spoil_at)
            spoil(table->path, MARKER);
        if (given->fail_each && task % (size_t)given->fail_each == 0)
            ams_task_fail(failures, task, ams_format(scratch, "too hot by %zu °C", task % 7));
        records[0] = (double)task;
        records[1] = (double)table->number;
        records[2] = given->spoil_at && task == 0 ? MARKER : (double)task / 2;
    }
    return AMS_OK;
}

static ams_status lay_out(const char *path, const ams_job *jobs, const options *given,
                          ams_error *err) {
    AMS_SCRATCH(scratch);
    const char *const names[] = {"task", "table"}, *const units[] = {"1", "µm"};
    const ams_field fields[] = {{"place", 0, 2, {names, units, 2}}, {.name = "half", .width = 1}};
    const size_t count = (size_t)given->tables, tasks = (size_t)given->tasks;
    ams_table_layout *tables = ams_new(scratch, ams_table_layout, count);
    for (size_t t = 0; t < count; t++) {
        ams_hash *hashes = ams_new(scratch, ams_hash, tasks);
        for (size_t task = 0; task < tasks; task++)
            hashes[task] = ams_hash_add(t, task);
        tables[t] = (ams_table_layout){jobs[t].table, tasks, hashes, fields, AMS_COUNT_OF(fields)};
    }
    return ams_store_create(path, &(ams_layout){.tables = tables, .table_count = count}, nullptr,
                            err);
}

static ams_status run_study(ams_communicator *communicator, const char *path, const options *given,
                            ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t count = (size_t)given->tables;
    ams_job *jobs = ams_new(scratch, ams_job, count);
    table_context *contexts = ams_new(scratch, table_context, count);
    for (size_t t = 0; t < count; t++) {
        contexts[t] = (table_context){given, path, t};
        jobs[t] = (ams_job){ams_format(scratch, "/work/%zu", t), .compute = compute,
                            .context = &contexts[t]};
    }
    ams_session *session;
    AMS_TRY(ams_session_begin(scratch, communicator, path, &session, err));
    const bool creates = ams_communicator_get_rank(communicator) == 0 && access(path, F_OK) != 0;
    AMS_TRY(ams_communicator_reduce_status(
        communicator, creates ? lay_out(path, jobs, given, err) : AMS_OK, err));
    AMS_TRY(ams_session_run(session, "work", jobs, count, err));
    return ams_session_finish(session, err);
}

static ams_status fill_rows(void *context, size_t first, size_t count, double *rows,
                            ams_error *err) {
    (void)context, (void)err;
    for (size_t i = 0; i < 2 * count; i++)
        rows[i] = -(double)(2 * first + i);
    return AMS_OK;
}

static ams_status check_map(ams_communicator *communicator, size_t count, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_matrix rows = ams_matrix_missing(scratch, count, 2);
    AMS_TRY(
        ams_communicator_map_rows(communicator, "map", count, 2, fill_rows, nullptr, rows.at, err));
    for (size_t i = 0; i < 2 * count; i++)
        if (rows.at[i] != -(double)i)
            return ams_fail(err, AMS_FAILED, "number %zu is %g", i, rows.at[i]);
    return AMS_OK;
}

int main(int argc, char **argv) {
    AMS_SCRATCH(arena);
    const options given = parse(argc, argv);
    ams_error err;
    ams_communicator *communicator;
    ams_stop_catch_signals();
    ams_status status = ams_communicator_create(arena, &communicator, &err);
    if (given.threads)
        fprintf(stderr, "%d\n", openblas_get_num_threads());
    else if (status == AMS_OK && given.map)
        status = ams_communicator_reduce_status(
            communicator, check_map(communicator, (size_t)given.tasks, &err), &err);
    else if (status == AMS_OK)
        status = run_study(communicator, argv[1], &given, &err);
    if (status != AMS_OK && ams_communicator_get_rank(communicator) == 0)
        fprintf(stderr, "%s\n", err.message);
    return (int)status;
}
