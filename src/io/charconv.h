/* std::from_chars and std::to_chars for doubles, from GCC's libstdc++. They give the results of
 * strtod and printf at several times the speed. The Itanium C++ ABI fixes their symbol names and
 * passes their arguments as C does, so calling them needs no C++ compiler. */
#pragma once

typedef struct {
    char *end; /* past the last character that was read or written */
    int error; /* 0, or an errno value */
} ams_chars_result;

typedef enum : int { AMS_CHARS_FIXED = 2, AMS_CHARS_GENERAL = 3 } ams_chars_format;

/* Leaves `value` unchanged on an error, such as overflow or underflow. */
ams_chars_result
ams_from_chars(const char *first, const char *last, double *value,
               ams_chars_format format) asm("_ZSt10from_charsPKcS0_RdSt12chars_format");

/* Writes no terminating null. */
ams_chars_result ams_to_chars(char *first, char *last, double value, ams_chars_format format,
                              int precision) asm("_ZSt8to_charsPcS_dSt12chars_formati");
