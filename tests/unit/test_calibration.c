/* Calibration on simulated printers, whose parameters are known. */
#include "campaign.h"
#include "model/calibration/calibration.h"

static const ams_fit_diagnostic *make_diagnostic(ams_fit_diagnostics diagnostics,
                                                 const char *name) {
    for (size_t i = 0; i < diagnostics.count; i++)
        if (strcmp(diagnostics.items[i].name, name) == 0)
            return &diagnostics.items[i];
    fail_msg("%s was not calibrated", name);
    return diagnostics.items;
}

static ams_fit_diagnostics calibrate(campaign c, const ams_model_config *config, ams_matrix x,
                                     ams_matrix y, size_t own) {
    ams_fit_diagnostics diagnostics = {0};
    config->learner->report(c.arena, train(c, config, x, y, own).predictor, &diagnostics);
    return diagnostics;
}

static bool holds(const ams_fit_diagnostic *diagnostic, double truth) {
    return ams_within(truth, (ams_range){diagnostic->lo, diagnostic->hi});
}

TEST(stated_intervals_hold_the_true_parameters) {
    AMS_SCRATCH(arena);
    const campaign c = campaign_of(arena, 3);
    const ams_model_config *config = make_config(c, &ams_calibrated_learner, "material: abs");
    ams_random random = {1, 0};
    double held = 0, stated = 0;
    for (int printers = 0; printers < 30; printers++) {
        ams_physics printer = drawn_from(config->physics, &random);
        const ams_matrix x = settings_of(c, 12, &random);
        const ams_fit_diagnostics diagnostics =
            calibrate(c, config, x, print(c, &printer, x, 0.08, &random), x.rows);
        for (size_t i = 0; i < diagnostics.count; i++, stated++)
            held += holds(&diagnostics.items[i], *parameter(&printer, diagnostics.items[i].name));
    }
    print_message("%.3f of %g intervals hold\n", held / stated, stated);
    assert_close(held / stated, 0.9, 0.05);
}

TEST(the_data_pin_down_some_parameters_and_not_others) {
    AMS_SCRATCH(arena);
    const campaign c = campaign_of(arena, 2);
    const ams_physics printer =
        fff_physics(arena, "{material: abs, melt_capacity: 21, void_factor: 1.1}");
    ams_random random = {2, 0};
    const ams_matrix x = settings_of(c, 200, &random);
    const ams_fit_diagnostics diagnostics =
        calibrate(c, make_config(c, &ams_calibrated_learner, "material: abs"), x,
                  print(c, &printer, x, 0.03, &random), x.rows);
    const ams_fit_diagnostic *capacity = make_diagnostic(diagnostics, "melt_capacity");
    assert_close(capacity->value, 21, 1);
    assert_true(capacity->hi - capacity->lo < 3 && !*capacity->remark);
    assert_close(capacity->prior_hi, 15 * pow(2, 1.644854), 1e-4);
    assert_string_equal(make_diagnostic(diagnostics, "base_gap_power")->remark,
                        "not pinned down by the data");
    for (size_t i = 0; i < diagnostics.count; i++) /* no strength was measured */
        assert_null(strstr(diagnostics.items[i].name, "strength"));
}

TEST(a_thermal_parameter_is_recovered_by_solving_again) {
    AMS_SCRATCH(arena);
    const campaign c = campaign_of(arena, 2);
    const ams_physics printer = fff_physics(arena, "{material: abs, law: stadium, h_air: 150}");
    const ams_model_config *config = make_config(
        c, &ams_calibrated_learner, "{material: abs, law: stadium, calibrate: [h_air]}");
    ams_random random = {3, 0};
    const ams_matrix x = settings_of(c, 30, &random);
    const ams_fit_diagnostics diagnostics =
        calibrate(c, config, x, print(c, &printer, x, 0.02, &random), x.rows);
    assert_int_equal(diagnostics.count, 1);
    const double sd = (diagnostics.items->hi - diagnostics.items->lo) / (2 * AMS_Z90);
    print_message("h_air is %.1f +- %.1f\n", diagnostics.items->value, sd);
    assert_close(diagnostics.items->value, 150, 3 * sd);
    assert_true(sd < 6);
}

static size_t solves;

static ams_status counted_solve(ams_solver *solver, const double *setting, const double *values,
                                double *state, ams_error *err) {
    solves++;
    return ams_fff_process.solve(solver, setting, values, state, err);
}

TEST(other_parameters_need_one_solve_per_setting) {
    AMS_SCRATCH(arena);
    campaign c = campaign_of(arena, 2);
    ams_random random = {4, 0};
    const ams_model_config *config = make_config(c, &ams_calibrated_gp_learner, "material: abs");
    const ams_matrix x = settings_of(c, 6, &random);
    for (size_t i = 0; i < x.rows; i++)
        ams_row(x, i)[LENGTH] += (double)i;
    const ams_matrix y = print(c, &config->physics, x, 0.1, &random);
    ams_process counted = ams_fff_process;
    counted.solve = counted_solve;
    c.schema->process = &counted;
    c.workspace = ams_workspace_create(arena, c.schema, c.workspace->isa);
    predicted(c, train(c, config, x, y, x.rows), x);
    assert_int_equal(solves, 6);
}

TEST(related_rows_help_but_do_not_overrule_the_users_own) {
    AMS_SCRATCH(arena);
    const campaign c = campaign_of(arena, 2);
    ams_model_config config = *make_config(c, &ams_calibrated_learner, "material: abs");
    const ams_physics mine = fff_physics(arena, "{material: abs, melt_capacity: 12}");
    const ams_physics theirs = fff_physics(arena, "{material: abs, melt_capacity: 22}");
    ams_random random = {5, 0};
    const ams_matrix x = settings_of(c, 300, &random), y = print(c, &theirs, x, 0.05, &random);
    const ams_fit_diagnostic *inherited =
        make_diagnostic(calibrate(c, &config, x, y, 0), "melt_capacity");
    assert_true(inherited->value > 18 && holds(inherited, 12) &&
                inherited->hi < inherited->prior_hi);

    memcpy(y.at, print(c, &mine, ams_matrix_slice(x, 0, 20), 0.05, &random).at,
           40 * sizeof(double));
    assert_close(make_diagnostic(calibrate(c, &config, x, y, 20), "melt_capacity")->value, 12, 1.5);
    config.use_related = false;
    assert_close(make_diagnostic(calibrate(c, &config, x, y, 0), "melt_capacity")->value, 15, 1e-9);
}

TEST(the_calibrated_physics_predicts_as_the_learner_does_on_another_card) {
    AMS_SCRATCH(arena);
    const campaign c = campaign_of(arena, 3);
    const ams_physics printer = fff_physics(arena, "{material: pla, melt_capacity: 19}");
    ams_random random = {6, 0};
    const ams_matrix x = settings_of(c, 15, &random), y = print(c, &printer, x, 0.03, &random);
    for (size_t i = 0; i < x.rows; i++)
        ams_row(x, i)[MATERIAL] = ams_label_code("PLA");
    const trained model = train(c, make_config(c, &ams_calibrated_learner, "{}"), x, y, x.rows);
    const ams_physics *fitted = model.learner->physics(model.predictor);
    const ams_matrix value = predicted(c, model, x).value, again = print(c, fitted, x, 0, &random);
    assert_true(fitted->calibrated);
    assert_close(rms_error(value, again, NECK), 0, 1e-9);
    assert_close(rms_error(value, again, STRENGTH), 0, 1e-9);
    assert_close(rms_error(value, y, NECK), 0, 0.015);
}

TEST(each_material_moves_from_its_own_card) {
    AMS_SCRATCH(arena);
    const campaign c = campaign_of(arena, 3);
    const ams_physics printers[] = {fff_physics(arena, "{material: pla, strength_bulk: 54}"),
                                    fff_physics(arena, "{material: abs, strength_bulk: 37.2}")};
    ams_random random = {7, 0};
    const ams_matrix x = settings_of(c, 20, &random), y = ams_matrix_zeros(arena, 20, 3);
    for (size_t i = 0; i < x.rows; i++) {
        memcpy(ams_row(y, i), print(c, &printers[i % 2], ams_matrix_slice(x, i, 1), 0, &random).at,
               3 * sizeof(double));
        ams_row(x, i)[MATERIAL] = ams_label_code(i % 2 ? "ABS" : "PLA");
    }
    const trained model = train(c, make_config(c, &ams_calibrated_learner, "{}"), x, y, x.rows);
    assert_close(rms_error(predicted(c, model, x).value, y, STRENGTH), 0, 0.5);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stated_intervals_hold_the_true_parameters),
        cmocka_unit_test(the_data_pin_down_some_parameters_and_not_others),
        cmocka_unit_test(a_thermal_parameter_is_recovered_by_solving_again),
        cmocka_unit_test(other_parameters_need_one_solve_per_setting),
        cmocka_unit_test(each_material_moves_from_its_own_card),
        cmocka_unit_test(related_rows_help_but_do_not_overrule_the_users_own),
        cmocka_unit_test(the_calibrated_physics_predicts_as_the_learner_does_on_another_card),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
