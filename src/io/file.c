#include "io/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/capacity.h"
#include "base/text.h"

enum { PIPE_BYTES = 1 << 16 };

typedef struct attached_text {
    const char *name, *text;
    struct attached_text *previous;
} attached_text;

static thread_local attached_text *newest_text;

static void detach_text(void *attached) {
    newest_text = ((attached_text *)attached)->previous;
}

void ams_file_attach_text(ams_arena *arena, const char *name, const char *text) {
    attached_text *attached = ams_new(arena, attached_text, 1);
    *attached = (attached_text){name, text, newest_text};
    ams_arena_defer(arena, detach_text, attached);
    newest_text = attached;
}

static const char *find_attached_text(const char *path) {
    for (const attached_text *attached = newest_text; attached; attached = attached->previous)
        if (strcmp(attached->name, path) == 0)
            return attached->text;
    return nullptr;
}

bool ams_file_exists(const char *path) {
    return strcmp(path, "-") == 0 || find_attached_text(path) || access(path, F_OK) == 0;
}

static void close_stream(void *stream) {
    fclose(stream);
}

static ams_status read_stream(ams_arena *arena, FILE *stream, ams_file *file, ams_error *err) {
    struct stat status = {0};
    fstat(fileno(stream), &status);
    size_t capacity = status.st_size > 0 ? (size_t)status.st_size : PIPE_BYTES;
    for (; capacity <= AMS_MAX_FILE_BYTES; capacity *= 2) {
        char *bytes = ams_new(arena, char, capacity + 1);
        file->bytes = file->size ? memcpy(bytes, file->bytes, file->size) : bytes;
        file->size += fread(bytes + file->size, 1, capacity + 1 - file->size, stream);
        if (ferror(stream))
            return ams_fail(err, AMS_BAD_INPUT, "cannot read %s: %s", file->name, strerror(errno));
        if (file->size <= capacity)
            return AMS_OK;
    }
    return ams_fail(err, AMS_BAD_INPUT, "%s is larger than the limit of %d MiB; split it",
                    file->name, AMS_MAX_FILE_BYTES >> 20);
}

static void skip_byte_order_marks(ams_file *file) {
    for (; strncmp(file->bytes, "\xEF\xBB\xBF", 3) == 0; file->bytes += 3, file->size -= 3)
        file->byte_order_mark = true;
}

ams_status ams_file_read(ams_arena *arena, const char *path, ams_file *file, ams_error *err) {
    const char *text = find_attached_text(path);
    if (text) {
        *file = ams_file_create_from_text(arena, text, path);
        return AMS_OK;
    }
    AMS_SCRATCH(scratch);
    const bool piped = strcmp(path, "-") == 0;
    *file = (ams_file){.name = piped ? "standard input" : ams_format(arena, "%s", path)};
    FILE *stream = piped ? stdin : fopen(path, "rb");
    if (!stream)
        return ams_fail(err, AMS_BAD_INPUT, "cannot open %s: %s", path, strerror(errno));
    if (!piped)
        ams_arena_defer(scratch, close_stream, stream);
    AMS_TRY(read_stream(arena, stream, file, err));
    skip_byte_order_marks(file);
    return AMS_OK;
}

ams_file ams_file_create_from_text(ams_arena *arena, const char *text, const char *name) {
    ams_file file = {ams_format(arena, "%s", name), ams_format(arena, "%s", text), strlen(text),
                     false};
    skip_byte_order_marks(&file);
    return file;
}

int ams_file_line(const ams_file *file, size_t offset) {
    int line = 1;
    for (const char *at = file->bytes; at < file->bytes + AMS_MIN(offset, file->size); at++)
        line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    return line;
}
