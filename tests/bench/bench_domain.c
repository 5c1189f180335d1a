/* The CPU time of mapping points to a search domain, and of summarising a large table. */
#include <stdio.h>
#include <time.h>

#include "process/search/coverage.h"
#include "study/loading.h"

constexpr size_t POINT_COUNT = 100000;

#define INPUTS                                                                                     \
    "inputs: {a: {range: [1, 100]}, b: {range: [1, 100]}, c: {range: [1, 100]},"                   \
    " d: {range: [1, 100]}, e: {range: [1, 100]}}\n"

static double get_cpu_milliseconds(void) {
    return 1e3 * (double)clock() / CLOCKS_PER_SEC;
}

static ams_status read_schema(ams_arena *arena, const char *yaml, ams_schema *schema,
                              ams_error *err) {
    ams_node *tree;
    AMS_TRY(ams_yaml_parse(arena, yaml, "the benchmark", &tree, err));
    AMS_TRY(ams_schema_read_columns(arena, &ams_table_process, tree, false, schema, err));
    AMS_TRY(ams_schema_read_values(arena, tree, schema, ams_new(arena, ams_labels, 1), err));
    return ams_schema_read_expressions(arena, tree, schema, err);
}

static ams_status measure_domain(const char *name, const char *yaml, ams_error *err) {
    AMS_SCRATCH(arena);
    ams_schema schema;
    AMS_TRY(read_schema(arena, yaml, &schema, err));
    ams_matrix settings = ams_matrix_zeros(arena, POINT_COUNT, schema.input_count);
    settings.rows = 0;
    const ams_domain domain = ams_domain_create_constrained(arena, &schema, settings);
    const ams_matrix points = ams_matrix_zeros(arena, POINT_COUNT, ams_domain_dimensions(&domain));
    ams_sample(AMS_UNIFORM, 1, points);
    const double start = get_cpu_milliseconds();
    for (size_t i = 0; i < points.rows; i++)
        settings.rows += ams_domain_map_unit_point(&domain, ams_row(points, i),
                                                   ams_row(settings, settings.rows));
    const double mapped = get_cpu_milliseconds();
    const ams_coverage *coverage = ams_coverage_create(arena, &schema, settings);
    const double summarised = get_cpu_milliseconds();
    size_t flagged_count = 0;
    for (size_t i = 0; i < settings.rows; i++)
        flagged_count += ams_coverage_is_extrapolated(coverage, ams_row(settings, i));
    printf("%s,%zu,%.0f,%.0f,%.0f,%zu\n", name, settings.rows, mapped - start, summarised - mapped,
           get_cpu_milliseconds() - summarised, flagged_count);
    return AMS_OK;
}

int main(void) {
    static const char *const cases[][2] = {
        {"box", INPUTS},
        {"mixture", INPUTS "constraints: a + b + c + d + e == 100"},
        {"nonlinear inequality", INPUTS "constraints: a / (b * c) <= 0.1"},
        {"nonlinear equality", INPUTS "constraints: a / (b * c) == 0.02"}};
    ams_error err;
    puts("domain,feasible,map_ms,coverage_ms,flag_ms,flagged");
    for (size_t i = 0; i < AMS_COUNT_OF(cases); i++)
        if (measure_domain(cases[i][0], cases[i][1], &err) != AMS_OK) {
            fprintf(stderr, "%s\n", err.message);
            return 1;
        }
    return 0;
}
