/* Compares text in UTF-8 or Windows-1252, whatever its letter case and Unicode normalisation. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

/* Returns the code point at `*text`, and advances `*text`. A byte that is not UTF-8 is Latin-1. */
uint32_t ams_text_read_code_point(const char **text);

/* Returns `text` as UTF-8, with ASCII for full-width characters, owned by `arena`. */
char *ams_text_narrow(ams_arena *arena, const char *text);

/* The same in lower case and in normal form C. */
char *ams_text_fold(ams_arena *arena, const char *text);

bool ams_is_utf8(const char *text);

/* Whether ams_text_fold gives the same for both. */
bool ams_same_text(const char *a, const char *b);

/* Whether `text` is one of the `words`, which are joined by '|', ignoring the case of ASCII
 * letters. */
bool ams_is_one_of(const char *text, const char *words);

/* Lower-case UTF-8 words joined by '_': "Laser  Power" and "laser-power" give laser_power. A micro
 * sign becomes u, and a percent sign the word pct. */
char *ams_text_normalize_words(ams_arena *arena, const char *text, size_t length);

/* Cuts spaces, non-breaking ones too, from both ends in place. */
char *ams_trim(char *text, size_t length);

/* The same on a copy. */
char *ams_trimmed(ams_arena *arena, const char *text, size_t length);
