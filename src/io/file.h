/* Whole text files in memory. */
#pragma once

#include "amstudy/error.h"
#include "base/arena.h"

typedef struct {
    const char *name; /* as messages should give it */
    char *bytes;      /* after any UTF-8 byte-order mark; followed by a null */
    size_t size;
    bool byte_order_mark;
} ams_file;

/* Until `arena` is cleared, this thread reads `text` for the path `name`. Neither is copied. */
void ams_file_attach_text(ams_arena *arena, const char *name, const char *text);

/* Whether `path` is "-", an attached text or an entry of the file system. */
bool ams_file_exists(const char *path);

/* A path of "-" is standard input. */
ams_status ams_file_read(ams_arena *arena, const char *path, ams_file *file, ams_error *err);

ams_file ams_file_create_from_text(ams_arena *arena, const char *text, const char *name);

/* The line that holds a byte, whether lines end in LF, CRLF or CR. */
int ams_file_line(const ams_file *file, size_t offset);
