#include "base/matrix.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

ams_matrix ams_matrix_zeros(ams_arena *arena, size_t rows, size_t cols) {
    return (ams_matrix){ams_alloc(arena, rows, cols * sizeof(double)), rows, cols};
}

ams_matrix ams_matrix_missing(ams_arena *arena, size_t rows, size_t cols) {
    ams_matrix m = ams_matrix_zeros(arena, rows, cols);
    for (size_t i = 0; i < rows * cols; i++)
        m.at[i] = NAN;
    return m;
}

ams_matrix ams_matrix_take(ams_arena *arena, ams_matrix m, const size_t *rows, size_t count) {
    ams_matrix taken = ams_matrix_zeros(arena, count, m.cols);
    for (size_t i = 0; i < count; i++)
        memcpy(ams_row(taken, i), ams_row(m, rows[i]), m.cols * sizeof(double));
    return taken;
}

static int compare_indexed(const void *left, const void *right, void *values) {
    const size_t i = *(const size_t *)left, j = *(const size_t *)right;
    const double a = ((const double *)values)[i], b = ((const double *)values)[j];
    if (!isnan(a) != !isnan(b))
        return isnan(a) ? 1 : -1;
    return a < b ? -1 : a > b ? 1 : (i > j) - (i < j);
}

size_t *ams_argsort(ams_arena *arena, const double *values, size_t count) {
    size_t *order = ams_new(arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, compare_indexed, (void *)values);
    return order;
}
