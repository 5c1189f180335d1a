/* Finds the G-code text in a file, and explains the formats that hold none that can be read. */
#include <fnmatch.h>
#include <zip.h>

#include "base/capacity.h"
#include "io/gcode/parser.h"

constexpr size_t SNIFFED_BYTES = 4096;

static void discard_archive(void *archive) {
    zip_discard(archive);
}

static void close_member(void *member) {
    zip_fclose(member);
}

static ams_status open_archive(ams_arena *arena, const ams_file *file, zip_t **archive,
                               ams_error *err) {
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *source = zip_source_buffer_create(file->bytes, file->size, 0, &error);
    *archive = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : nullptr;
    if (*archive) {
        ams_arena_defer(arena, discard_archive, *archive);
    } else {
        ams_error_set(err, AMS_BAD_INPUT, "%s is a damaged zip archive (%s); export it again",
                      file->name, zip_error_strerror(&error));
        zip_source_free(source);
    }
    zip_error_fini(&error);
    return *archive ? AMS_OK : AMS_BAD_INPUT;
}

static ams_status find_plate(zip_t *archive, const char *name, zip_stat_t *plate, ams_error *err) {
    size_t count = 0;
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); i++) {
        zip_stat_t member;
        if (zip_stat_index(archive, i, 0, &member) == 0 && member.name &&
            fnmatch("*.gcode", member.name, FNM_CASEFOLD) == 0 && count++ == 0)
            *plate = member;
    }
    if (count == 0)
        return ams_fail(err, AMS_BAD_INPUT,
                        "%s is an archive with no G-code; slice it, and export the sliced plate",
                        name);
    if (count > 1)
        return ams_fail(err, AMS_BAD_INPUT,
                        "%s holds %zu sliced plates; export one plate, or unzip its "
                        "Metadata/plate_N.gcode",
                        name, count);
    if (plate->size > AMS_MAX_FILE_BYTES)
        return ams_fail(err, AMS_BAD_INPUT, "%s unzips to %zu MiB, above the limit of %d MiB", name,
                        (size_t)(plate->size >> 20), AMS_MAX_FILE_BYTES >> 20);
    return AMS_OK;
}

static ams_status unzip_plate(ams_arena *arena, const ams_file *file, gcode_span *text,
                              ams_error *err) {
    AMS_SCRATCH(scratch);
    zip_t *archive;
    zip_stat_t plate = {};
    AMS_TRY(open_archive(scratch, file, &archive, err));
    AMS_TRY(find_plate(archive, file->name, &plate, err));
    zip_file_t *member = zip_fopen_index(archive, plate.index, 0);
    if (!member)
        return ams_fail(err, AMS_BAD_INPUT, "cannot unzip %s: %s", file->name,
                        zip_strerror(archive));
    ams_arena_defer(scratch, close_member, member);
    /* libzip verifies the CRC only when a read reaches past the end. */
    char *bytes = ams_new(arena, char, plate.size + 1);
    if (zip_fread(member, bytes, plate.size + 1) != (zip_int64_t)plate.size ||
        zip_fread(member, bytes + plate.size, 1) != 0)
        return ams_fail(err, AMS_BAD_INPUT,
                        "%s: the G-code fails the archive's size or CRC check; export it again",
                        file->name);
    *text = (gcode_span){bytes, bytes + plate.size};
    return AMS_OK;
}

ams_status ams_gcode_extract_text(ams_arena *arena, const ams_file *file, gcode_span *text,
                                  ams_error *err) {
    if (strncmp(file->bytes, "PK\3\4", 4) == 0)
        return unzip_plate(arena, file, text, err);
    if (strncmp(file->bytes, "GCDE", 4) == 0)
        return ams_fail(err, AMS_BAD_INPUT,
                        "%s is binary G-code (.bgcode); convert it to text with PrusaSlicer's "
                        "File > Convert binary G-code to ASCII, or slice it again with `Supports "
                        "binary G-code` off",
                        file->name);
    if (memchr(file->bytes, 0, AMS_MIN(file->size, SNIFFED_BYTES)))
        return ams_fail(err, AMS_BAD_INPUT,
                        "%s is not G-code in ASCII or UTF-8; give a slicer's .gcode or .gcode.3mf "
                        "file, and decompress any other archive first",
                        file->name);
    *text = (gcode_span){file->bytes, file->bytes + file->size};
    return AMS_OK;
}
