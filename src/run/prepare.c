#include "run/prepare.h"

#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "results/results.h"

static ams_status is_finished(ams_store *store, const ams_plan *plan, bool *finished,
                              ams_error *err) {
    AMS_SCRATCH(scratch);
    *finished = true;
    for (size_t i = plan->count; *finished && i-- > 0;) {
        ams_task_counts counts;
        AMS_TRY(ams_plan_count_tasks(scratch, store, &plan->tables[i], &counts, err));
        *finished = counts.pending == 0;
    }
    return AMS_OK;
}

/* The same study has other keys under another version of the program. */
static ams_status has_same_keys(ams_store *store, const ams_layout *layout, bool *same,
                                ams_error *err) {
    *same = true;
    for (size_t i = 0; *same && i < layout->table_count; i++) {
        AMS_SCRATCH(scratch);
        const ams_table_layout *expected = &layout->tables[i];
        ams_hash *hashes = ams_new(scratch, ams_hash, expected->count);
        ams_stored_table *table;
        AMS_TRY(ams_store_table(store, expected->path, &table, err));
        AMS_TRY(ams_table_read_hashes(table, 0, expected->count, hashes, err));
        *same = ams_table_record_size(table) == ams_record_size(expected) &&
                memcmp(hashes, expected->hashes, expected->count * sizeof *hashes) == 0;
    }
    return AMS_OK;
}

/* Under --update, a file is rewritten even when only the look of its data file has changed, so that
 * `suggest` follows it. */
static bool has_same_csv_layout(const ams_study *old, const ams_study *new) {
    const ams_csv_layout *a = &old->data.csv_layout, *b = &new->data.csv_layout;
    bool same = a->header_count == b->header_count &&
                memcmp(&a->dialect, &b->dialect, sizeof a->dialect) == 0 &&
                memcmp(old->data.lines, new->data.lines, new->data.x.rows * sizeof(int)) == 0;
    for (size_t i = 0; same && i < a->header_count; i++)
        same = strcmp(a->headers[i], b->headers[i]) == 0;
    return same;
}

static ams_status prepare_existing(ams_arena *arena, const char *path,
                                   const ams_run_request *request, const ams_plan *plan,
                                   ams_isa isa, bool *finished, ams_error *err) {
    ams_results existing;
    ams_layout layout;
    if (ams_results_open_store(arena, path, &existing, err) != AMS_OK)
        return ams_fail(err, err->status, "%s; it was left alone, so choose another -o",
                        err->message);
    ams_store *store = existing.store;
    const ams_study *old = existing.study;
    const char *changes = ams_study_differences(arena, old, request->study);
    bool same = !*changes && (!request->update ||
                              (!existing.migrated && has_same_csv_layout(old, request->study)));
    if (same)
        AMS_TRY(is_finished(store, plan, finished, err));
    if (*finished)
        return AMS_OK;
    if (same && ams_store_isa(store) > isa) {
        changes = ams_format(arena, "  it was begun with %s, which this machine lacks\n",
                             ams_isa_name(ams_store_isa(store)));
        same = false;
    }
    if (same || request->update)
        AMS_TRY(ams_plan_layout(arena, request->study, plan, AMS_MIN(isa, ams_store_isa(store)),
                                &layout, err));
    if (same)
        AMS_TRY(has_same_keys(store, &layout, &same, err));
    if (same)
        return AMS_OK;
    if (!request->update)
        return ams_fail(err, AMS_BAD_INPUT,
                        "%s holds a different study; add --update to keep the results that still "
                        "apply and replace the rest, or choose another -o:\n%.*s",
                        path, *changes ? (int)strlen(changes) - 1 : -1,
                        *changes ? changes : "  it was begun by another version of amstudy");
    return ams_store_create(path, &layout, store, err);
}

ams_status ams_run_prepare(const char *path, const ams_run_request *request, ams_isa isa,
                           bool *finished, ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_plan plan;
    ams_layout layout;
    struct stat existing;
    *finished = false;
    AMS_TRY(ams_plan_make(scratch, request->study, &plan, err));
    /* An empty file, such as mktemp leaves, has nothing to lose. */
    if (stat(path, &existing) == 0 && !(S_ISREG(existing.st_mode) && existing.st_size == 0))
        return prepare_existing(scratch, path, request, &plan, isa, finished, err);
    AMS_TRY(ams_plan_layout(scratch, request->study, &plan, isa, &layout, err));
    return ams_store_create(path, &layout, nullptr, err);
}
