#include "check.h"
#include "process/search/coverage.h"
#include "study/loading.h"

constexpr size_t MAX_TEST_INPUTS = 12;

/* Returns the schema of a table. `yaml` gives each input in its long form. The source is input 0.
 */
static ams_schema *parse_schema(ams_arena *arena, const char *yaml) {
    ams_schema *schema = ams_new(arena, ams_schema, 1);
    ams_node *tree;
    ams_error err;
    assert_ok(ams_yaml_parse(arena, yaml, "study.yaml", &tree, &err));
    assert_ok(ams_schema_read_columns(arena, &ams_table_process, tree, false, schema, &err));
    assert_ok(ams_schema_read_values(arena, tree, schema, ams_new(arena, ams_labels, 1), &err));
    assert_ok(ams_schema_read_expressions(arena, tree, schema, &err));
    return schema;
}

static ams_domain parse_domain(ams_arena *arena, const char *yaml) {
    const ams_schema *schema = parse_schema(arena, yaml);
    return ams_domain_create_constrained(arena, schema,
                                         ams_matrix_zeros(arena, 0, schema->input_count));
}

/* Returns the feasible settings among those of `count` random points. */
static ams_matrix sample_settings(ams_arena *arena, const ams_domain *domain, size_t count) {
    const ams_matrix points = ams_matrix_zeros(arena, count, ams_domain_dimensions(domain));
    ams_matrix settings = ams_matrix_zeros(arena, count, domain->schema->input_count);
    ams_sample(AMS_UNIFORM, 7, points);
    settings.rows = 0;
    for (size_t i = 0; i < count; i++)
        settings.rows +=
            ams_domain_map_unit_point(domain, ams_row(points, i), ams_row(settings, settings.rows));
    return settings;
}

/* Returns uniform rows in [0, 1], after a missing source. */
static ams_matrix sample_rows(ams_arena *arena, ams_sampling method, ams_hash seed,
                              size_t row_count, size_t input_count) {
    const ams_matrix rows = ams_matrix_zeros(arena, row_count, input_count + 1);
    ams_sample(method, seed, rows);
    for (size_t i = 0; i < row_count; i++)
        ams_row(rows, i)[0] = NAN;
    return rows;
}

#define FOUR_SHARES                                                                                \
    "inputs: {a: {range: [0, 100]}, b: {range: [0, 100]}, c: {range: [0, 100]},"                   \
    " d: {range: [0, 100]}}\n"
#define FOUR_UNDECLARED "inputs: {a: {}, b: {}, c: {}, d: {}}"

TEST(a_mixture_is_uniform_on_the_simplex) {
    AMS_SCRATCH(arena);
    const ams_domain domain = parse_domain(arena, FOUR_SHARES "constraints: a + b + c + d == 100");
    assert_int_equal(ams_domain_dimensions(&domain), 3);
    const ams_matrix settings = sample_settings(arena, &domain, 20000);
    assert_int_equal(settings.rows, 20000);
    for (size_t j = 1; j <= 4; j++) { /* each share is 100 Beta(1, 3) */
        assert_close(ams_matrix_stats(settings, j).mean, 25, 0.5);
        assert_close(ams_matrix_stats(settings, j).sd, 100 * sqrt(3.0 / 80), 0.4);
    }
    for (size_t i = 0; i < settings.rows; i++) {
        const double *x = ams_row(settings, i);
        assert_int_equal(
            lround(10 * x[1]) + lround(10 * x[2]) + lround(10 * x[3]) + lround(10 * x[4]), 1000);
        assert_true(x[4] == round(10 * x[4]) / 10 && !signbit(x[4]));
    }
    double vertex[5];
    assert_true(ams_domain_map_unit_point(&domain, (double[]){0, 1, 0.3}, vertex));
    assert_true(vertex[2] == 100);
}

TEST(locating_inverts_the_map) {
    AMS_SCRATCH(arena);
    const ams_domain domain = parse_domain(
        arena, "inputs: {a: {range: [0, 60]}, b: {range: [10, 90], step: 5}, c: {range: [0, 100]},"
               " d: {range: [0.001, 10], scale: log}, e: {levels: [0.8, 0.25, 0.4]},"
               " f: {kind: label, range: [x, y, z]}, g: {range: [0, 50]}}\n"
               "constraints: [a + b + c == 100, g + a <= 70]");
    const ams_matrix settings = sample_settings(arena, &domain, 2000);
    assert_int_equal(settings.rows, 2000);
    for (size_t i = 0; i < settings.rows; i++) {
        double unit[MAX_TEST_INPUTS], again[MAX_TEST_INPUTS];
        assert_true(ams_domain_contains(&domain, ams_row(settings, i)));
        ams_domain_locate_setting(&domain, ams_row(settings, i), unit);
        assert_true(ams_domain_map_unit_point(&domain, unit, again));
        assert_memory_equal(again + 1, ams_row(settings, i) + 1, 7 * sizeof(double));
    }
}

TEST(a_thin_linear_region_needs_no_rejection) {
    AMS_SCRATCH(arena);
    const ams_domain domain =
        parse_domain(arena, FOUR_SHARES "constraints: [a + b + c + d < 3, a >= 0.5]");
    const ams_matrix settings = sample_settings(arena, &domain, 5000);
    assert_int_equal(settings.rows, 5000); /* it is 2e-8 of the box */
    for (size_t i = 0; i < settings.rows; i++) {
        const double *x = ams_row(settings, i);
        assert_true(x[1] + x[2] + x[3] + x[4] < 3 - 1e-10 && x[1] >= 0.5);
    }
}

TEST(linear_and_nonlinear_equalities_hold_together) {
    AMS_SCRATCH(arena);
    const ams_domain domain =
        parse_domain(arena, FOUR_SHARES "derived: {total: a + b + c + d, ratio: a / b}\n"
                                        "constraints: [total == 100, c == 3 * d, ratio == 2]");
    assert_int_equal(ams_domain_dimensions(&domain), 1);
    const ams_matrix settings = sample_settings(arena, &domain, 500);
    assert_true(settings.rows > 250); /* the ratio has a root if b <= 100 / 3, in 5/9 of the cube */
    for (size_t i = 0; i < settings.rows; i++) {
        const double *x = ams_row(settings, i);
        assert_close(x[1] + x[2] + x[3] + x[4], 100, 1e-8);
        assert_close(x[3], 3 * x[4], 1e-8);
        assert_close(x[1], 2 * x[2], 1e-8);
        assert_close(ams_schema_evaluate_derived(domain.schema, 1, x), 2, 1e-9);
    }
}

TEST(fixed_values_obey_steps_and_constraints) {
    AMS_SCRATCH(arena);
    const ams_domain domain =
        parse_domain(arena, "inputs: {a: {range: [0, 100]}, b: {range: [0, 100], step: 5},"
                            " c: {range: [0, 100], step: 10}}\nconstraints: a + b + c == 100");
    ams_error err;
    ams_domain fixed = ams_domain_fix(arena, &domain, 1, 35);
    assert_int_equal(ams_domain_dimensions(&fixed), 1);
    const ams_matrix settings = sample_settings(arena, &fixed, 200);
    assert_int_equal(settings.rows, 200);
    assert_true(ams_matrix_stats(settings, 2).range.lo == 5);
    assert_true(ams_domain_contains(&fixed, (double[]){NAN, 35, 45, 20}));
    assert_false(ams_domain_contains(&fixed, (double[]){NAN, 30, 50, 20}));
    assert_false(ams_domain_contains(&fixed, (double[]){NAN, 35, 40, 25}));
    assert_false(ams_domain_contains(&fixed, (double[]){NAN, 35, 45, 30}));
    fixed = ams_domain_fix(arena, &domain, 1, 33);
    assert_fails(ams_domain_check_feasible(&fixed, &err), AMS_BAD_INPUT,
                 "study.yaml:2: no setting satisfies the constraint 'a + b + c == 100'");
    fixed = ams_domain_fix(arena, &domain, 2, 33);
    assert_fails(ams_domain_check_feasible(&fixed, &err), AMS_BAD_INPUT, "steps of 5");
}

TEST(unrelated_rows_give_no_ties) {
    AMS_SCRATCH(arena);
    const ams_schema *schema = parse_schema(arena, FOUR_UNDECLARED);
    size_t tie_count = 0;
    for (size_t row_count = 2; row_count <= 12; row_count++)
        for (ams_hash seed = 0; seed < 200; seed++) {
            AMS_SCRATCH(scratch);
            const ams_matrix rows = sample_rows(scratch, AMS_UNIFORM, seed, row_count, 4);
            tie_count += ams_ties_find(scratch, schema, rows).count;
        }
    assert_in_range(tie_count, 0, 2); /* of 2,200 tables */
}

TEST(ties_hold_to_the_rounding_of_the_table) {
    AMS_SCRATCH(arena);
    const ams_schema *schema = parse_schema(arena, FOUR_UNDECLARED);
    const ams_matrix rows = sample_rows(arena, AMS_LHS, 3, 15, 4);
    for (size_t i = 0; i < rows.rows; i++) {
        double *x = ams_row(rows, i);
        x[1] = round(200 + 60 * x[1]);
        x[3] = round(0.4 * x[1] - 20);
    }
    ams_ties ties = ams_ties_find(arena, schema, rows);
    assert_true(ties.count == 1 && ties.items->is_exact);
    assert_string_equal(ams_tie_describe(arena, schema, ties.items), "c = 0.4 * a - 20");
    for (size_t i = 0; i < rows.rows; i++) {
        double *x = ams_row(rows, i);
        const double weights[] = {x[1] - 199, 60 * x[2], 60 * x[4]};
        const double total = weights[0] + weights[1] + weights[2];
        x[1] = round(100 * weights[0] / total) / 100;
        x[2] = round(100 * weights[1] / total) / 100;
        x[4] = round(100 * weights[2] / total) / 100;
    }
    ties = ams_ties_find(arena, schema, ams_matrix_slice(rows, 0, 4));
    assert_int_equal(ties.count, 1);
    assert_string_equal(ams_tie_describe(arena, schema, ties.items), "a + b + d = 1");
}

TEST(an_isolated_value_does_not_widen_its_range) {
    AMS_SCRATCH(arena);
    const ams_schema *schema = parse_schema(arena, "inputs: {temperature: {}, fan: {}}");
    const ams_matrix rows = {(double[]){NAN, 200, 80,  NAN, 210, 90,  NAN, 2200, 100, NAN, 230,
                                        0,   NAN, 245, 85,  NAN, 260, 95,  NAN,  250, 100},
                             7, 3};
    size_t count;
    const ams_isolated_setting *isolated = ams_settings_find_isolated(arena, schema, rows, &count);
    assert_true(count == 1 && isolated->row == 2 && isolated->input == 1);
    const ams_domain domain = ams_domain_create_constrained(arena, schema, rows);
    assert_true(domain.ranges[1].hi == 260 && domain.ranges[2].lo == 0);
}

TEST(a_log_scale_needs_values_spread_over_decades) {
    AMS_SCRATCH(arena);
    const ams_schema *schema = parse_schema(arena, FOUR_UNDECLARED);
    const ams_matrix rows = {(double[]){NAN, 0.01, 1,   20,  1,   NAN,  0.03, 50, 40,
                                        2,   NAN,  0.2, 100, 60,  5,    NAN,  1,  150,
                                        80,  10,   NAN, 5,   200, 8000, 50},
                             5, 5};
    for (size_t input = 1; input <= 4; input++)
        assert_int_equal(ams_schema_infer_log_scale(schema, input, rows), input == 1);
}

TEST(interior_points_of_small_designs_are_covered) {
    AMS_SCRATCH(arena);
    const ams_schema *schema = parse_schema(arena, FOUR_UNDECLARED);
    size_t flagged_count = 0, total = 0;
    for (size_t row_count = 8; row_count <= 64; row_count *= 2)
        for (ams_hash seed = 0; seed < 25; seed++) {
            const ams_coverage *coverage =
                ams_coverage_create(arena, schema, sample_rows(arena, AMS_LHS, seed, row_count, 4));
            const ams_matrix queries = sample_rows(arena, AMS_UNIFORM, seed + 99, 100, 4);
            for (size_t i = 0; i < queries.rows * queries.cols; i++)
                queries.at[i] = 0.15 + 0.7 * queries.at[i];
            for (size_t i = 0; i < queries.rows; i++, total++)
                flagged_count += ams_coverage_is_extrapolated(coverage, ams_row(queries, i));
        }
    print_message("flagged: %zu of %zu\n", flagged_count, total);
    assert_true(100 * flagged_count < total);
}

TEST(representative_rows_cover_every_row_and_nothing_more) {
    AMS_SCRATCH(arena);
    const ams_schema *schema = parse_schema(arena, "inputs: {a: {}, b: {}}");
    const ams_matrix rows = sample_rows(arena, AMS_UNIFORM, 3, 50000, 2);
    for (size_t i = 0; i < rows.rows; i++) /* an L along both axes */
        ams_row(rows, i)[1 + i % 2] *= 0.1;
    ams_row(rows, 12345)[1] = ams_row(rows, 12345)[2] = 0.99; /* and one row opposite it */
    size_t count;
    const size_t *selected = ams_coverage_select_rows(arena, schema, rows, &count);
    assert_true(count < rows.rows / 10);
    const ams_coverage *coverage =
        ams_coverage_create(arena, schema, ams_matrix_take(arena, rows, selected, count));
    for (size_t i = 0; i < rows.rows; i++)
        assert_false(ams_coverage_is_extrapolated(coverage, ams_row(rows, i)));
    assert_true(ams_coverage_is_extrapolated(coverage, (double[]){NAN, 0.55, 0.55}));
}

TEST(unprinted_combinations_are_extrapolated) {
    AMS_SCRATCH(arena);
    const ams_schema *schema = parse_schema(arena, "inputs: {a: {}, b: {}}");
    const ams_matrix band = sample_rows(arena, AMS_LHS, 1, 20, 2);
    const ams_matrix corner = sample_rows(arena, AMS_LHS, 2, 40, 2);
    for (size_t i = 0; i < band.rows; i++)
        ams_row(band, i)[2] = 0.75 * ams_row(band, i)[1] + 0.25 * ams_row(band, i)[2];
    for (size_t i = 0; i < corner.rows; i++) /* an L along both axes */
        ams_row(corner, i)[1 + i % 2] *= 0.2;
    const ams_coverage *coverage = ams_coverage_create(arena, schema, band);
    assert_true(ams_coverage_is_extrapolated(coverage, (double[]){NAN, 0.8, 0.3}));
    assert_false(ams_coverage_is_extrapolated(coverage, (double[]){NAN, 0.6, 0.6}));
    coverage = ams_coverage_create(arena, schema, corner);
    assert_true(ams_coverage_is_extrapolated(coverage, (double[]){NAN, 0.6, 0.6}));
    for (size_t i = 0; i < corner.rows; i++)
        assert_false(ams_coverage_is_extrapolated(coverage, ams_row(corner, i)));
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mixture_is_uniform_on_the_simplex),
        cmocka_unit_test(locating_inverts_the_map),
        cmocka_unit_test(a_thin_linear_region_needs_no_rejection),
        cmocka_unit_test(linear_and_nonlinear_equalities_hold_together),
        cmocka_unit_test(fixed_values_obey_steps_and_constraints),
        cmocka_unit_test(unrelated_rows_give_no_ties),
        cmocka_unit_test(ties_hold_to_the_rounding_of_the_table),
        cmocka_unit_test(an_isolated_value_does_not_widen_its_range),
        cmocka_unit_test(a_log_scale_needs_values_spread_over_decades),
        cmocka_unit_test(interior_points_of_small_designs_are_covered),
        cmocka_unit_test(representative_rows_cover_every_row_and_nothing_more),
        cmocka_unit_test(unprinted_combinations_are_extrapolated),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
