/* What changed between a results file's study and the one that is about to run. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "study/keys.h"
#include "study/study.h"

enum { MAX_LINES = 8 };

typedef struct {
    ams_arena *arena;
    const char *text;
    size_t lines;
} text_table;

static void add_line(text_table *list, const char *line) {
    if (list->lines++ <= MAX_LINES)
        list->text = ams_format(list->arena, "%s  %s\n", list->text,
                                list->lines > MAX_LINES ? "and more" : line);
}

static bool same_scalar(const ams_node *a, const ams_node *b) {
    ams_error not_a_number;
    double x, y;
    return strcmp(a->text, b->text) == 0 ||
           (ams_node_number(a, &x, &not_a_number) == AMS_OK &&
            ams_node_number(b, &y, &not_a_number) == AMS_OK && x == y);
}

static void compare_nodes(text_table *list, const char *path, const ams_node *old,
                          const ams_node *new) {
    /* A data file may move: its rows are what counts. */
    if ((!old && !new) || strcmp(path, ".data.file") == 0 || strcmp(path, ".related.file") == 0)
        return;
    const bool alike = old && new && old->kind == new->kind;
    const ams_node *only = !old ? new : !new ? old : nullptr;
    if (only && only->kind == AMS_MAP && only->count > 0) {
        const ams_node empty = {.kind = AMS_MAP};
        compare_nodes(list, path, old ? old : &empty, new ? new : &empty);
    } else if (alike && old->kind == AMS_MAP) {
        for (size_t i = 0; i < old->count + new->count; i++) {
            const char *key = i < old->count ? old->items[i]->key : new->items[i - old->count]->key;
            if (i < old->count || !ams_node_get(old, key))
                compare_nodes(list, ams_format(list->arena, "%s.%s", path, key),
                              ams_node_get(old, key), ams_node_get(new, key));
        }
    } else if (alike && old->kind != AMS_SCALAR && old->count == new->count) {
        for (size_t i = 0; i < old->count; i++)
            compare_nodes(list, ams_format(list->arena, "%s.%zu", path, i), old->items[i],
                          new->items[i]);
    } else if (!alike || old->kind != AMS_SCALAR || !same_scalar(old, new)) {
        add_line(list,
                 ams_format(list->arena, "%s was %s, and is now %s", path + 1,
                            ams_node_brief(list->arena, old), ams_node_brief(list->arena, new)));
    }
}

static void compare_cells(text_table *list, const ams_column *columns, ams_matrix old,
                          ams_matrix new, const ams_data *before, const ams_data *after) {
    for (size_t i = 0; i < old.rows * old.cols && list->lines <= MAX_LINES; i++) {
        const double a = old.at[i], b = new.at[i];
        if (a == b || (isnan(a) && isnan(b)))
            continue;
        const ams_column *column = &columns[i % old.cols];
        const char *change =
            column->kind == AMS_LABEL
                ? ams_format(list->arena, "'%s', and is now '%s'",
                             ams_labels_text(before->labels, a), ams_labels_text(after->labels, b))
                : ams_format(list->arena, "%.10g, and is now %.10g", a, b);
        add_line(list, ams_format(list->arena, "%s in row %zu of the data was %s", column->name,
                                  i / old.cols + 1, change));
    }
}

static void compare_data(text_table *list, const ams_study *old, const ams_study *new) {
    const ams_data *a = &old->data, *b = &new->data;
    const ams_column *before = ams_study_columns(list->arena, &old->schema);
    const ams_column *after = ams_study_columns(list->arena, &new->schema);
    bool same_columns = a->x.cols == b->x.cols && a->y.cols == b->y.cols;
    for (size_t i = 0; same_columns && i < a->x.cols + a->y.cols; i++)
        same_columns = strcmp(before[i].name, after[i].name) == 0;
    if (a->own != b->own) {
        add_line(list, ams_format(list->arena, "the data had %zu measured rows, and now has %zu",
                                  a->own, b->own));
    } else if (a->x.rows != b->x.rows) {
        add_line(list, ams_format(list->arena, "there were %zu related rows, and are now %zu",
                                  a->x.rows - a->own, b->x.rows - b->own));
    } else if (!same_columns) {
        add_line(list, "the inputs or outputs are not the same");
    } else {
        compare_cells(list, after, a->x, b->x, a, b);
        compare_cells(list, after + b->x.cols, a->y, b->y, a, b);
        if (list->lines == 0 && memcmp(a->groups, b->groups, a->own * sizeof(double)) != 0)
            add_line(list, "the column of evaluate.group_by has changed");
        if (a->pending.rows != b->pending.rows ||
            ams_hash_add_numbers(0, a->pending.at, a->pending.rows * a->pending.cols) !=
                ams_hash_add_numbers(0, b->pending.at, b->pending.rows * b->pending.cols))
            add_line(list, "the pending rows, which have no measurement yet, have changed");
    }
}

static void compare_files(text_table *list, const ams_file_set *old, const ams_file_set *new) {
    for (size_t i = 0; i < AMS_MIN(old->count, new->count); i++)
        if (old->items[i].code != new->items[i].code &&
            strcmp(old->items[i].file.name, new->items[i].file.name) == 0)
            add_line(list, ams_format(list->arena, "the content of %s has changed",
                                      new->items[i].file.name));
}

const char *ams_study_differences(ams_arena *arena, const ams_study *old, const ams_study *new) {
    text_table list = {arena, "", 0};
    compare_nodes(&list, "", old->tree, new->tree);
    compare_files(&list, old->schema.files, new->schema.files);
    compare_data(&list, old, new);
    return list.text;
}
