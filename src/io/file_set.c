#include "io/file_set.h"

#include <libgen.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/text.h"

static void clear_arena(void *arena) {
    ams_arena_clear(arena);
}

ams_file_set *ams_file_set_create(ams_arena *arena, const char *directory) {
    ams_file_set *set = ams_new(arena, ams_file_set, 1);
    *set = (ams_file_set){ams_new(arena, ams_arena, 1), .directory = directory};
    ams_arena_defer(arena, clear_arena, set->arena);
    return set;
}

const ams_file *ams_file_set_find(const ams_file_set *set, double code) {
    for (size_t i = 0; i < set->count; i++)
        if (set->items[i].code == code)
            return &set->items[i].file;
    return nullptr;
}

double ams_file_set_add(ams_file_set *set, const char *name, const ams_file *file) {
    const double code = (double)(XXH3_64bits(file->bytes, file->size) >> 16);
    for (size_t i = 0; i < set->count; i++)
        if (set->items[i].code == code && strcmp(set->items[i].file.name, name) == 0)
            return code;
    const ams_file *same = ams_file_set_find(set, code);
    char *bytes = same ? same->bytes
                       : memcpy(ams_new(set->arena, char, file->size + 1), file->bytes, file->size);
    const ams_file copy = {ams_format(set->arena, "%s", name), bytes, file->size, false};
    AMS_APPEND(set->arena, set->items, set->count, (ams_named_file){code, copy});
    return code;
}

static const char *join_path(ams_arena *arena, const char *directory, const char *name) {
    return *name == '/' ? name : ams_format(arena, "%s/%s", directory, name);
}

ams_status ams_file_set_resolve(ams_file_set *set, const char *name, const char *origin,
                                double *code, ams_error *err) {
    AMS_SCRATCH(scratch);
    const char *nearest =
        join_path(scratch, origin ? dirname(ams_format(scratch, "%s", origin)) : ".", name);
    const char *paths[] = {nearest, set->directory ? join_path(scratch, set->directory, name) : ""};
    for (size_t i = 0; origin && i < AMS_COUNT_OF(paths); i++)
        if (access(paths[i], F_OK) == 0) {
            ams_file file;
            AMS_TRY(ams_file_read(scratch, paths[i], &file, err));
            *code = ams_file_set_add(set, name, &file);
            return AMS_OK;
        }
    for (size_t i = 0; i < set->count; i++)
        if (strcmp(set->items[i].file.name, name) == 0) {
            *code = set->items[i].code;
            return AMS_OK;
        }
    return ams_fail(err, AMS_BAD_INPUT,
                    "there is no file %s; its path is relative to the file that names it", nearest);
}
