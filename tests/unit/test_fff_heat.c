#include <gsl/gsl_errno.h>
#include <gsl/gsl_odeiv2.h>
#include <stdlib.h>

#include "check.h"
#include "solvers/fff/heat.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define IGNORING_LEAKS(statement) (__lsan_disable(), (statement), __lsan_enable())
#else
#define IGNORING_LEAKS(statement) (statement)
#endif

static const ams_thermal ABS = {.capacity_j_m2_k = 402,
                                .h_air = 86,
                                .h_road = 200,
                                .h_bed = 86,
                                .contact_fraction = 0.15,
                                .nozzle_c = 240,
                                .air_c = 80,
                                .bed_c = 80,
                                .surface_tension = 0.029,
                                .surface_tension_slope = -3.45e-4,
                                .viscosity_slope = 0.056,
                                .reference_c = 240,
                                .cutoff_c = 130};
static const ams_block SMALL = {2, 4, 1.2, false};

/* The model as written: every road and contact at once, in GSL's integrator. */
typedef struct {
    const ams_toolpath *path;
    const ams_thermal *thermal;
    size_t laid;
} plain_model;

static double plain_rate(const ams_thermal *t, double celsius) {
    const double above = celsius - t->reference_c;
    return fmax(0, t->surface_tension + t->surface_tension_slope * above) *
           exp(t->viscosity_slope * above);
}

static int plain_rates(double time, const double *y, double *rates, void *context) {
    (void)time;
    const plain_model *m = context;
    const ams_thermal *t = m->thermal;
    const double share = t->contact_fraction / t->capacity_j_m2_k;
    const size_t roads = m->path->road_count;
    memset(rates, 0, (roads + m->path->contact_count) * sizeof *rates);
    for (size_t i = 0; i < m->laid; i++) {
        rates[i] = -t->h_air * (y[i] - t->air_c) / t->capacity_j_m2_k;
        if (m->path->roads[i].on_bed)
            rates[i] += share * (t->h_air * (y[i] - t->air_c) - t->h_bed * (y[i] - t->bed_c));
    }
    for (size_t c = 0; c < m->path->contact_count && m->path->contacts[c].later < m->laid; c++) {
        const size_t a = m->path->contacts[c].earlier, b = m->path->contacts[c].later;
        rates[a] += share * (t->h_air * (y[a] - t->air_c) - t->h_road * (y[a] - y[b]));
        rates[b] += share * (t->h_air * (y[b] - t->air_c) - t->h_road * (y[b] - y[a]));
        if (m->path->contacts[c].bond)
            rates[roads + c] =
                fmax(0, plain_rate(t, (y[a] + y[b]) / 2) - plain_rate(t, t->cutoff_c));
    }
    return GSL_SUCCESS;
}

static double *plain_doses(ams_arena *arena, const ams_toolpath *path, const ams_thermal *t) {
    const size_t roads = path->road_count, size = roads + path->contact_count;
    plain_model model = {path, t, 0};
    const gsl_odeiv2_system system = {plain_rates, nullptr, size, &model};
    gsl_odeiv2_driver *driver =
        gsl_odeiv2_driver_alloc_y_new(&system, gsl_odeiv2_step_rkf45, 1e-6, 1e-10, 1e-9);
    double *y = ams_new(arena, double, size), time = 0;
    while (model.laid < roads) {
        y[model.laid++] = t->nozzle_c;
        const double tail_s = 30 * t->capacity_j_m2_k / t->h_air;
        const double until = model.laid < roads ? path->roads[model.laid].arrival_s : time + tail_s;
        gsl_odeiv2_driver_reset_hstart(driver, 1e-6);
        assert_int_equal(gsl_odeiv2_driver_apply(driver, &time, until, y), GSL_SUCCESS);
    }
    gsl_odeiv2_driver_free(driver);
    return y + roads;
}

static double *our_doses(ams_arena *arena, const ams_toolpath *path, const ams_thermal *t) {
    double *doses = ams_new(arena, double, path->contact_count);
    ams_error err;
    assert_ok(ams_heat_solve(ams_heat_create(arena, nullptr), path, t, doses, nullptr, &err));
    return doses;
}

/* A neck is about proportional to the cube root of its dose. */
static void assert_same_roots(const double *ours, const double *truth, size_t count,
                              double within) {
    double largest = 0;
    for (size_t c = 0; c < count; c++)
        largest = fmax(largest, cbrt(truth[c]));
    assert_true(largest > 0);
    for (size_t c = 0; c < count; c++)
        assert_close(cbrt(ours[c]), cbrt(truth[c]), within * largest);
}

static void assert_follows_model(ams_block block, ams_thermal t, double within) {
    AMS_SCRATCH(arena);
    const ams_toolpath path = ams_block_toolpath(arena, &block);
    assert_same_roots(our_doses(arena, &path, &t), plain_doses(arena, &path, &t),
                      path.contact_count, within);
}

static double mean_root(ams_heat *heat, ams_block block, ams_thermal t) {
    ams_dose_rule rule;
    ams_error err;
    assert_ok(ams_heat_solve_block(heat, &block, &t, &rule, &err));
    double mean = 0;
    for (size_t i = 0; i < AMS_DOSE_NODES; i++)
        mean += rule.weight[i] * cbrt(rule.dose[i]);
    return mean;
}

TEST(a_snake_turns_back_above_its_last_road) {
    AMS_SCRATCH(arena);
    const ams_toolpath path = ams_block_toolpath(arena, &(ams_block){2, 3, 0.5, true});
    const uint32_t expected[][4] = {{0, 1, 1, 0}, {1, 2, 1, 1}, {2, 3, 0, 2}, {3, 4, 1, 1},
                                    {1, 4, 0, 1}, {4, 5, 1, 0}, {0, 5, 0, 0}};
    assert_int_equal(path.contact_count, AMS_COUNT_OF(expected));
    for (size_t i = 0; i < path.contact_count; i++) {
        const ams_contact c = path.contacts[i];
        const uint32_t actual[] = {c.earlier, c.later, c.bond, c.position};
        assert_memory_equal(actual, expected[i], sizeof actual);
    }
    assert_true(path.roads[2].on_bed && !path.roads[3].on_bed);
    assert_close(path.roads[5].arrival_s, 2.5, 0);
}

TEST(every_bond_follows_the_model_at_any_pace) {
    assert_follows_model((ams_block){12, 30, 1.2, false}, ABS, 3e-4); /* most roads drop out */
    assert_follows_model((ams_block){5, 8, 1e-3, true}, ABS, 3e-4);
    assert_follows_model((ams_block){3, 4, 500, false}, ABS, 1e-3);
    assert_follows_model((ams_block){30, 2, 0.3, true}, ABS, 3e-4);
}

TEST(every_bond_follows_the_model_in_odd_materials) {
    ams_thermal thin = ABS, no_tension = ABS, sealed = ABS, apart = ABS, warm = ABS;
    thin.capacity_j_m2_k = 30;
    no_tension.surface_tension_slope = -3.45e-3;
    no_tension.nozzle_c = 290;
    sealed.contact_fraction = 0.25;
    sealed.h_road = 3000;
    apart.h_road = apart.h_bed = 0;
    warm.air_c = warm.bed_c = 127; /* old bonds reheat */
    const ams_thermal cases[] = {thin, no_tension, sealed, apart, warm};
    for (size_t i = 0; i < AMS_COUNT_OF(cases); i++)
        assert_follows_model((ams_block){5, 6, 0.8, i % 2}, cases[i], 1e-3);
}

TEST(long_steps_find_where_a_bond_stops_sintering) {
    ams_thermal hot = ABS, gentle = ABS;
    hot.surface_tension_slope = -3.45e-3; /* new bonds start above the range that sinters */
    hot.nozzle_c = 260;
    assert_follows_model((ams_block){6, 15, 1.7, false}, hot, 3e-4);
    gentle.viscosity_slope = 0.015;
    gentle.h_road = 30;
    gentle.air_c = 100;
    gentle.nozzle_c = 280;
    for (int interval_s = 4; interval_s < 40; interval_s += 3)
        assert_follows_model((ams_block){4, 5, interval_s, false}, gentle, 3e-4);
}

TEST(roads_that_settle_on_a_warm_bed_keep_bonds_right) {
    ams_thermal still_air = ABS;
    still_air.h_air = 16;
    still_air.air_c = 70;
    still_air.bed_c = 115;
    for (int interval_s = 10; interval_s < 60; interval_s += 11)
        assert_follows_model((ams_block){6, 8, interval_s, false}, still_air, 1e-3);
}

TEST(every_instruction_set_gives_the_same_bits) {
    AMS_SCRATCH(arena);
    const ams_toolpath path = ams_block_toolpath(arena, &(ams_block){5, 7, 0.6, true});
    const double *widest = our_doses(arena, &path, &ABS);
    setenv("AMSTUDY_ISA", "baseline", 1);
    const double *baseline = our_doses(arena, &path, &ABS);
    unsetenv("AMSTUDY_ISA");
    assert_memory_equal(widest, baseline, path.contact_count * sizeof *widest);
}

TEST(a_toolpath_may_pause_and_lay_roads_at_once) {
    AMS_SCRATCH(arena);
    ams_road roads[] = {{0, true}, {0, true}, {0.3, true}, {200, false}, {200.5, false}};
    ams_contact contacts[] = {{0, 1, .bond = true},  {0, 2, .bond = true}, {1, 2, .bond = true},
                              {0, 3, .bond = false}, {3, 4, .bond = true}, {1, 4, .bond = true}};
    const ams_toolpath path = {roads, contacts, AMS_COUNT_OF(roads), AMS_COUNT_OF(contacts)};
    assert_same_roots(our_doses(arena, &path, &ABS), plain_doses(arena, &path, &ABS), 6, 3e-4);
}

TEST(stiff_contacts_take_few_steps) {
    AMS_SCRATCH(arena);
    ams_thermal stiff = ABS;
    stiff.h_road = 5e5;
    assert_follows_model((ams_block){1, 3, 1, false}, stiff, 1e-3);
    stiff.h_road = 1e9;
    ams_heat *heat = ams_heat_create(arena, nullptr);
    assert_true(mean_root(heat, SMALL, stiff) > 0);
    assert_in_range(ams_heat_last_work(heat).steps, 1, 2000);
}

TEST(a_nozzle_below_the_cutoff_gives_no_dose) {
    AMS_SCRATCH(arena);
    ams_thermal cold = ABS;
    cold.nozzle_c = 120;
    assert_close(mean_root(ams_heat_create(arena, nullptr), SMALL, cold), 0, 0);
}

TEST(work_grows_with_the_roads_and_not_with_pauses) {
    AMS_SCRATCH(arena);
    ams_heat *heat = ams_heat_create(arena, nullptr);
    mean_root(heat, (ams_block){600, 15, 1.2, false}, ABS);
    assert_in_range(ams_heat_last_work(heat).most_unknowns, 1, 200);
    assert_in_range(ams_heat_last_work(heat).steps, 9000, 20000);
    mean_root(heat, (ams_block){2, 4, 1e9, false}, ABS);
    assert_in_range(ams_heat_last_work(heat).steps, 1, 400);
}

TEST(a_result_ignores_earlier_solves) {
    AMS_SCRATCH(arena);
    ams_heat *heat = ams_heat_create(arena, nullptr);
    const double fresh = mean_root(heat, SMALL, ABS);
    mean_root(heat, (ams_block){3, 3, 7, true}, ABS);
    mean_root(heat, (ams_block){2, 4, 0.1, false}, ABS);
    mean_root(heat, (ams_block){10, 30, 0.01, false}, ABS); /* outgrows the first TS */
    assert_close(mean_root(heat, SMALL, ABS), fresh, 0);
}

TEST(a_history_starts_at_the_making_and_ends_at_the_dose) {
    AMS_SCRATCH(arena);
    const ams_toolpath path = ams_block_toolpath(arena, &SMALL);
    double *doses = ams_new(arena, double, path.contact_count);
    ams_bond_history history = {.arena = arena, .contact = 0};
    ams_error err;
    assert_ok(ams_heat_solve(ams_heat_create(arena, nullptr), &path, &ABS, doses, &history, &err));
    const double first_road_c = 80 + 160 * exp(-86 * 1.2 / 402); /* it has cooled alone */
    assert_close(history.rows.at[AMS_HISTORY_TIME_S], 0, 0);
    assert_close(history.rows.at[AMS_HISTORY_TEMPERATURE_C], (first_road_c + 240) / 2, 1e-3);
    assert_in_range(history.rows.rows, 30, 1000);
    const double *last = ams_row(history.rows, history.rows.rows - 1);
    assert_close(last[AMS_HISTORY_DOSE], doses[0], 0);
    assert_true(last[AMS_HISTORY_TEMPERATURE_C] < ABS.cutoff_c);
    assert_same_roots(doses, plain_doses(arena, &path, &ABS), path.contact_count, 3e-4);
}

static double saturating_law(double dose) {
    return tanh(3 * cbrt(dose));
}

static void assert_rule_keeps_mean(const double *doses, size_t count, size_t most_nodes) {
    ams_dose_rule rule;
    ams_error err;
    assert_ok(ams_dose_rule_compute(doses, count, &rule, &err));
    double by_bond = 0, by_rule = 0;
    for (size_t i = 0; i < count; i++)
        by_bond += saturating_law(doses[i]) / (double)count;
    for (size_t i = 0; i < most_nodes; i++)
        by_rule += rule.weight[i] * saturating_law(rule.dose[i]);
    assert_close(by_rule, by_bond, 1e-6);
}

TEST(a_rule_keeps_the_mean_over_bonds) {
    double wide[200], narrow[200];
    for (size_t i = 0; i < AMS_COUNT_OF(wide); i++) {
        wide[i] = i < 50 ? 0 : 3e-4 * (double)i;
        narrow[i] = 0.01 + 5e-6 * (double)i;
    }
    assert_rule_keeps_mean(wide, 200, AMS_DOSE_NODES);
    assert_rule_keeps_mean(narrow, 200, 3);
    assert_rule_keeps_mean(wide, 50, 1);
    assert_rule_keeps_mean(narrow, 1, 1);
    assert_rule_keeps_mean((double[]){0, 0.1, 0, 0.1, 0}, 5, 2);
}

TEST(other_methods_agree) {
    const char *options[] = {"-ts_type rk -ts_rk_type 3bs",
                             "-ts_type bdf",
                             "-ts_type arkimex",
                             "-ts_type rosw",
                             "-ts_type cn",
                             "-ts_type beuler",
                             "-ts_rtol 1e-8",
                             "-ts_type rk",
                             "-ts_rk_type 5dp",
                             "-ts_type rk -ts_rtol 1e-8",
                             "-ts_adapt_type none",
                             "-ts_adapt_type glee",
                             "-ts_type series -ts_adapt_type none"};
    const double within[] = {2e-3, 1e-3, 1e-4, 1e-4, 1e-4, 3e-3, 1e-6,
                             1e-3, 1e-3, 1e-6, 3e-4, 1e-3, 3e-4};
    ams_error err;
    for (size_t i = 0; i < AMS_COUNT_OF(options); i++) {
        AMS_SCRATCH(arena);
        const ams_toolpath path = ams_block_toolpath(arena, &SMALL);
        double *doses = ams_new(arena, double, path.contact_count);
        assert_ok(ams_heat_check_options(options[i], &err));
        assert_ok(
            ams_heat_solve(ams_heat_create(arena, options[i]), &path, &ABS, doses, nullptr, &err));
        assert_same_roots(doses, plain_doses(arena, &path, &ABS), path.contact_count, within[i]);
    }
}

/* PETSc leaks a few bytes when it gives up on an option. */
static ams_status check_bad_options(const char *options, ams_error *err) {
    ams_status status;
    IGNORING_LEAKS(status = ams_heat_check_options(options, err));
    return status;
}

TEST(bad_options_are_refused) {
    ams_error err;
    assert_fails(check_bad_options("-ts_type nope", &err), AMS_BAD_INPUT, "Unknown TS type");
    assert_fails(check_bad_options("-ts_rtoll 1e-6", &err), AMS_BAD_INPUT,
                 "no use for '-ts_rtoll'");
    assert_fails(check_bad_options("-ts_type bdf -ts_rk_type 5dp", &err), AMS_BAD_INPUT,
                 "no use for '-ts_rk_type'");
    assert_fails(check_bad_options("-ts_rtol tight", &err), AMS_BAD_INPUT, "tight");
    assert_fails(check_bad_options("-ts_type rk bdf", &err), AMS_BAD_INPUT, "'bdf' is no option");
}

static size_t count_steps(ams_heat *heat) {
    mean_root(heat, SMALL, ABS);
    return ams_heat_last_work(heat).steps;
}

TEST(each_solver_keeps_its_own_options) {
    AMS_SCRATCH(arena);
    ams_heat *plain = ams_heat_create(arena, nullptr);
    const size_t plain_steps = count_steps(plain);
    assert_true(count_steps(ams_heat_create(arena, "-ts_type rk -ts_rtol 1e-9")) > plain_steps);
    assert_int_equal(count_steps(plain), plain_steps);
}

TEST(a_fixed_step_has_two_option_names) {
    AMS_SCRATCH(arena);
    const size_t coarse = count_steps(ams_heat_create(arena, "-ts_adapt_type none -ts_dt 0.02"));
    const size_t fine = count_steps(ams_heat_create(arena, "-ts_adapt_type none -ts_dt 0.01"));
    assert_close((double)fine / (double)coarse, 2, 0.1);
    assert_int_equal(count_steps(ams_heat_create(arena, "-ts_adapt_type none -ts_time_step 0.01")),
                     fine);
}

TEST(a_failed_solve_leaves_the_solver_usable) {
    AMS_SCRATCH(arena);
    ams_heat *heat = ams_heat_create(arena, nullptr);
    const double before = mean_root(heat, SMALL, ABS);
    ams_dose_rule rule;
    ams_error err;
    assert_fails(
        ams_heat_solve_block(ams_heat_create(arena, "-ts_max_steps 1"), &SMALL, &ABS, &rule, &err),
        AMS_FAILED, "too many steps");
    assert_fails(ams_heat_solve_block(ams_heat_create(arena, "-ts_rtol 1e-10 -ts_max_reject 0"),
                                      &SMALL, &ABS, &rule, &err),
                 AMS_FAILED, "STEP_REJECTED");
    ams_thermal hot = ABS;
    hot.air_c = 130;
    assert_fails(ams_heat_solve_block(heat, &SMALL, &hot, &rule, &err), AMS_BAD_INPUT, "colder");
    assert_close(mean_root(heat, SMALL, ABS), before, 0);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_snake_turns_back_above_its_last_road),
        cmocka_unit_test(every_bond_follows_the_model_at_any_pace),
        cmocka_unit_test(every_bond_follows_the_model_in_odd_materials),
        cmocka_unit_test(long_steps_find_where_a_bond_stops_sintering),
        cmocka_unit_test(roads_that_settle_on_a_warm_bed_keep_bonds_right),
        cmocka_unit_test(every_instruction_set_gives_the_same_bits),
        cmocka_unit_test(a_toolpath_may_pause_and_lay_roads_at_once),
        cmocka_unit_test(stiff_contacts_take_few_steps),
        cmocka_unit_test(a_nozzle_below_the_cutoff_gives_no_dose),
        cmocka_unit_test(work_grows_with_the_roads_and_not_with_pauses),
        cmocka_unit_test(a_result_ignores_earlier_solves),
        cmocka_unit_test(a_history_starts_at_the_making_and_ends_at_the_dose),
        cmocka_unit_test(a_rule_keeps_the_mean_over_bonds),
        cmocka_unit_test(other_methods_agree),
        cmocka_unit_test(bad_options_are_refused),
        cmocka_unit_test(each_solver_keeps_its_own_options),
        cmocka_unit_test(a_fixed_step_has_two_option_names),
        cmocka_unit_test(a_failed_solve_leaves_the_solver_usable),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
