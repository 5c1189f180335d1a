/* What each prior gives a network. */
#include "toy_study.h"

/* The pre-trained network stands, so its predictions show the prior's labels. */
static toy_study *pretrained_only(ams_arena *arena, ams_prior_source prior) {
    toy_study *s = toy_create(arena, 1);
    s->network.upd = true;
    s->network.prior = prior;
    s->network.epochs = 0;
    return s;
}

static double diagnostic(const toy_study *s, const ams_predictor *p, const char *name) {
    ams_fit_diagnostics diagnostics = {0};
    ams_network_learner.report(s->arena, p, &diagnostics);
    for (size_t i = 0; i < diagnostics.count; i++)
        if (strcmp(diagnostics.items[i].name, name) == 0)
            return diagnostics.items[i].value;
    return NAN;
}

TEST(the_calibrated_prior_follows_the_rows) {
    AMS_SCRATCH(arena);
    toy_study *s = pretrained_only(arena, AMS_PRIOR_CALIBRATED);
    s->config.physics.priors[0] = (ams_parameter_prior){.spread = 0.3, .calibrate = true};
    const ams_training_set training = toy_rows(s, 10);
    for (size_t i = 0; i < 10; i++)
        training.y.at[i] += 0.2;
    ams_predictor *p = toy_train(s, training);
    assert_close(toy_predict(s, p, 0.8, 0.3, BOND), toy_bond(0.8, 0.3) + 0.2, 0.02);
    assert_close(diagnostic(s, p, "offset"), 0.2, 0.01);
    assert_close(ams_network_learner.physics(p)->values[0], 0.2, 0.01);

    s->network.prior = AMS_PRIOR_PHYSICS;
    p = toy_train(s, training);
    assert_close(toy_predict(s, p, 0.8, 0.3, BOND), toy_bond(0.8, 0.3), 0.02);
    assert_null(ams_network_learner.physics(p));
}

TEST(unsolvable_design_points_are_dropped) {
    AMS_SCRATCH(arena);
    ams_error err;
    toy_study *s = pretrained_only(arena, AMS_PRIOR_PHYSICS);
    s->network.hyb = s->network.loss = true;
    s->network.epochs = 300;
    s->inputs[PACE].declared.hi = 2 * UNSOLVABLE_PACE;
    ams_predictor *p = toy_train(s, toy_rows(s, 10));

    double x[][INPUTS] = {{0.5, 3, 1, NAN, NAN}, {0.5, 0.5, 1, NAN, NAN}}, y[2];
    assert_fails(predict_unclipped(&ams_network_learner, p, (ams_matrix){x[0], 2, INPUTS},
                                   (ams_prediction){.value = {y, 2, 1}}, &err),
                 AMS_FAILED, "too fast");
    assert_true(isnan(y[0]));
    assert_close(y[1], toy_bond(0.5, 0.5), 0.02);

    s->inputs[PACE].declared.lo = 1.5 * UNSOLVABLE_PACE;
    ams_fit fit = toy_blank_fit(s, toy_rows(s, 10));
    assert_fails(ams_network_learner.fit_many(&s->config, s->workspace, &fit, 1, &err), AMS_FAILED,
                 "cannot label any design point");
}

TEST(the_forest_prefers_related_rows) {
    AMS_SCRATCH(arena);
    toy_study *s = pretrained_only(arena, AMS_PRIOR_FOREST);
    ams_training_set training = toy_rows(s, 200);
    training.target_row_count = 100;
    for (size_t i = 0; i < training.target_row_count; i++)
        training.y.at[i] += 0.3;
    assert_close(toy_predict(s, toy_train(s, training), 0.7, 0.3, BOND), toy_bond(0.7, 0.3), 0.03);
    const double own_bond = toy_bond(0.7, 0.3) + 0.3;
    s->config.use_related = false;
    assert_close(toy_predict(s, toy_train(s, training), 0.7, 0.3, BOND), own_bond, 0.03);
    s->config.use_related = true;
    for (size_t i = training.target_row_count; i < training.y.rows; i++)
        training.y.at[i] = NAN;
    assert_close(toy_predict(s, toy_train(s, training), 0.7, 0.3, BOND), own_bond, 0.03);
}

TEST(fine_tuning_sees_only_the_own_rows) {
    AMS_SCRATCH(arena);
    toy_study *s = toy_create(arena, 1);
    s->network.upd = true;
    s->network.prior = AMS_PRIOR_FOREST;
    ams_training_set training = toy_rows(s, 100);
    training.target_row_count = 0;
    assert_close(toy_predict(s, toy_train(s, training), 0.7, 0.3, BOND), toy_bond(0.7, 0.3), 0.03);
    for (; training.target_row_count < 10; training.target_row_count++)
        training.y.at[training.target_row_count] += 0.3;
    assert_close(toy_predict(s, toy_train(s, training), 0.7, 0.3, BOND), toy_bond(0.7, 0.3) + 0.3,
                 0.03);
}

TEST(the_forest_is_scored_on_rows_that_it_has_not_seen) {
    AMS_SCRATCH(arena);
    const toy_study *s = pretrained_only(arena, AMS_PRIOR_FOREST);
    const ams_training_set training = toy_rows(s, 1000);
    assert_true(diagnostic(s, toy_train(s, training), "forest_r2_bond") > 0.98);
    /* Pure noise: nothing predicts it better than its mean does. */
    ams_random random = {1, 0};
    for (size_t i = 0; i < training.y.rows; i++)
        training.y.at[i] = 0.5 + 0.1 * ams_random_normal(&random);
    const ams_predictor *p = toy_train(s, training);
    assert_true(diagnostic(s, p, "forest_r2_bond") < 0);
    assert_close(diagnostic(s, p, "forest_mse_bond"), 0.0125, 0.004);
}

TEST(per_domain_scaling_maps_one_window_onto_the_other) {
    AMS_SCRATCH(arena);
    toy_study *s = pretrained_only(arena, AMS_PRIOR_FOREST);
    s->network.scale_per_domain = true;
    s->inputs[HEAT].declared = (ams_range){10, 12};
    s->inputs[PACE].declared = (ams_range){NAN, NAN};
    ams_training_set training = toy_rows(s, 200);
    training.target_row_count = 1;
    memcpy(training.x.at, (double[]){11, 0.3, 5}, 3 * sizeof(double));
    /* The own rows hold the pace, so it keeps the related rows' scale. */
    double setting[] = {11.6, 0.3, 5, NAN, NAN};
    assert_close(toy_predict_at(s, toy_train(s, training), setting, BOND), toy_bond(0.8, 0.3),
                 0.02);
    s->network.prior_ranges =
        (ams_numbers){(double[]){0, 0.5, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN}, 2 * INPUTS};
    assert_close(toy_predict_at(s, toy_train(s, training), setting, BOND), toy_bond(0.4, 0.3),
                 0.02);
}

TEST(a_simulators_columns_teach_without_measurements) {
    AMS_SCRATCH(arena);
    toy_study *s = pretrained_only(arena, AMS_PRIOR_PHYSICS);
    toy_make_table(s);
    s->inputs[SIMULATED].simulates = BOND;
    const ams_training_set training = toy_rows(s, 40);
    for (size_t i = 0; i < 40; i++) {
        ams_row(training.x, i)[SIMULATED] = i % 4 ? training.y.at[i] + 0.2 : NAN;
        training.y.at[i] = i % 4 ? NAN : training.y.at[i];
    }
    assert_close(toy_predict(s, toy_train(s, training), 0.8, 0.3, BOND), toy_bond(0.8, 0.3) + 0.2,
                 0.02);
}

TEST(a_hybrid_takes_the_simulators_value_where_it_is_given) {
    AMS_SCRATCH(arena);
    toy_study *s = toy_create(arena, 1);
    toy_make_table(s);
    s->network.hyb = true;
    s->inputs[SIMULATED].simulates = BOND;
    const ams_training_set training = toy_rows(s, 60);
    for (size_t i = 0; i < 60; i++) {
        double *setting = ams_row(training.x, i);
        setting[SIMULATED] = 0.5 + 0.3 * sin(9 * setting[HEAT]);
        training.y.at[i] = setting[SIMULATED] / 2;
    }
    ams_predictor *p = toy_train(s, training);
    assert_close(toy_predict_at(s, p, (double[]){0.5, 0.5, 1, 0.7, NAN}, BOND), 0.35, 0.02);
    assert_close(toy_predict(s, p, 0.5, 0.5, BOND), (0.5 + 0.3 * sin(4.5)) / 2, 0.02);
}

TEST(a_table_without_a_simulator_takes_its_hybrids_from_the_forest) {
    AMS_SCRATCH(arena);
    toy_study *s = toy_create(arena, 1);
    toy_make_table(s);
    s->network.hyb = true;
    const ams_training_set training = toy_rows(s, 150);
    for (size_t i = 0; i < 150; i++)
        training.y.at[i] = fmod(ams_row(training.x, i)[HEAT], 0.25) < 0.125 ? 0.2 : 0.8;
    s->network.epochs = 30;
    ams_predictor *p = toy_train(s, training);
    assert_close(toy_predict(s, p, 0.31, 0.5, BOND), 0.2, 0.08);
    assert_close(toy_predict(s, p, 0.44, 0.5, BOND), 0.8, 0.08);
}

TEST(a_prior_that_cannot_serve_says_what_would) {
    AMS_SCRATCH(arena);
    ams_error err;
    toy_study *s = pretrained_only(arena, AMS_PRIOR_PHYSICS);
    const ams_training_set all = toy_rows(s, 4);
    const ams_learner *dnn = &ams_network_learner;
    s->outputs[0].response = AMS_NONE;
    assert_fails(dnn->check(&s->config, &all, &err), AMS_BAD_INPUT, "prior.source to forest");
    toy_make_table(s);
    assert_fails(dnn->check(&s->config, &all, &err), AMS_BAD_INPUT, "add such a column");
    s->network.prior = AMS_PRIOR_CALIBRATED;
    assert_fails(dnn->check(&s->config, &all, &err), AMS_BAD_INPUT, "no physics to calibrate");
    s->network.prior = AMS_PRIOR_FOREST;
    s->network.hyb = true;
    s->inputs[SIMULATED].simulates = BOND;
    assert_fails(dnn->check(&s->config, &all, &err), AMS_BAD_INPUT, "fill in the simulator's");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_calibrated_prior_follows_the_rows),
        cmocka_unit_test(unsolvable_design_points_are_dropped),
        cmocka_unit_test(the_forest_prefers_related_rows),
        cmocka_unit_test(fine_tuning_sees_only_the_own_rows),
        cmocka_unit_test(the_forest_is_scored_on_rows_that_it_has_not_seen),
        cmocka_unit_test(per_domain_scaling_maps_one_window_onto_the_other),
        cmocka_unit_test(a_simulators_columns_teach_without_measurements),
        cmocka_unit_test(a_hybrid_takes_the_simulators_value_where_it_is_given),
        cmocka_unit_test(a_table_without_a_simulator_takes_its_hybrids_from_the_forest),
        cmocka_unit_test(a_prior_that_cannot_serve_says_what_would),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
