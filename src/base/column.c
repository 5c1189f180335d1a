#include "base/column.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "base/text.h"
#include "base/unicode.h"

double ams_label_code(const char *text) {
    AMS_SCRATCH(scratch);
    ams_hash hash = 0;
    const char *rest = ams_text_fold(scratch, ams_trimmed(scratch, text, strlen(text)));
    while (*rest)
        hash = ams_hash_add(hash, ams_text_read_code_point(&rest));
    return (double)(hash >> 16);
}

static ams_hash hash_code(double code) {
    return ams_hash_add_numbers(0, &code, 1);
}

void ams_labels_put(ams_arena *arena, ams_labels *labels, double code, const char *text) {
    if (ams_hash_map_insert(arena, &labels->indices, hash_code(code), labels->count) ==
        labels->count)
        AMS_APPEND(arena, labels->items, labels->count, (struct ams_label){code, text});
}

void ams_labels_pin(ams_arena *arena, ams_labels *labels) {
    for (size_t i = 0; i < labels->count; i++)
        ams_hash_map_insert(arena, &labels->pinned,
                            hash_code(ams_label_code(labels->items[i].text)), i);
}

double ams_labels_find_pinned(const ams_labels *labels, const char *text) {
    const size_t index = ams_hash_map_find(&labels->pinned, hash_code(ams_label_code(text)));
    return index == AMS_KEY_ABSENT ? NAN : labels->items[index].code;
}

double ams_labels_add(ams_arena *arena, ams_labels *labels, const char *text) {
    const double code = ams_label_code(text);
    if (ams_hash_map_find(&labels->indices, hash_code(code)) != AMS_KEY_ABSENT)
        return code;
    const double pinned = ams_labels_find_pinned(labels, text);
    if (isnan(pinned))
        ams_labels_put(arena, labels, code, ams_format(arena, "%s", text));
    return isnan(pinned) ? code : pinned;
}

ams_labels ams_labels_in(ams_arena *arena, ams_matrix m, size_t col) {
    ams_labels labels = {0};
    for (size_t i = 0; i < m.rows; i++)
        if (!isnan(ams_row(m, i)[col]))
            ams_labels_put(arena, &labels, ams_row(m, i)[col], "?");
    return labels;
}

const char *ams_labels_text(const ams_labels *labels, double code) {
    const size_t index = ams_hash_map_find(&labels->indices, hash_code(code));
    return index == AMS_KEY_ABSENT ? "" : labels->items[index].text;
}
