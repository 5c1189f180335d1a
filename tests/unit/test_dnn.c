/* The network learner: scaling, rows, the three switches and repeatability. */
#include "process/lpbf/lpbf.h"
#include "toy_study.h"

TEST(outputs_of_any_size_are_learned) {
    AMS_SCRATCH(arena);
    toy_study *s = toy_create(arena, OUTPUTS);
    const ams_training_set training = toy_rows(s, 30);
    ams_row(training.y, 3)[LOAD] = ams_row(training.y, 4)[BOND] = NAN;
    for (int sigmoid = 0; sigmoid < 2; sigmoid++) {
        s->network.output = sigmoid;
        ams_predictor *p = toy_train(s, training);
        assert_close(toy_predict(s, p, 0.8, 0.3, BOND), toy_bond(0.8, 0.3), 0.02);
        assert_close(toy_predict(s, p, 0.8, 0.3, LOAD), toy_load(0.8), 8);
    }
}

TEST(an_output_that_nothing_measures_is_not_made_up) {
    AMS_SCRATCH(arena);
    toy_study *s = toy_create(arena, 2);
    const ams_training_set training = toy_rows(s, 6);
    for (size_t i = 0; i < training.y.rows; i++)
        ams_row(training.y, i)[VOIDS] = NAN;
    s->network.loss = s->network.upd = true;
    ams_predictor *p = toy_train(s, training);
    assert_true(isnan(toy_predict(s, p, 0.5, 0.5, VOIDS)));
    assert_close(toy_predict(s, p, 0.5, 0.5, BOND), toy_bond(0.5, 0.5), 0.02);
}

TEST(one_row_with_no_varying_input_is_reproduced) {
    AMS_SCRATCH(arena);
    const toy_study *s = toy_create(arena, OUTPUTS);
    ams_predictor *p = toy_train(s, toy_rows(s, 1));
    assert_close(toy_predict(s, p, 0.5, 0.5, BOND), toy_bond(0.5, 0.5), 0.01);
    assert_close(toy_predict(s, p, 0.5, 0.5, LOAD), toy_load(0.5), 1);
}

TEST(densities_beyond_a_sigmoids_reach_are_clipped_for_it_alone) {
    AMS_SCRATCH(arena);
    toy_study *s = toy_create(arena, 1);
    s->outputs[0].column = ams_lpbf_process.responses[AMS_LPBF_DENSITY].column;
    s->outputs[0].link = ams_lpbf_process.responses[AMS_LPBF_DENSITY].link;
    const ams_training_set training = toy_rows(s, 3);
    memcpy(training.y.at, (double[]){98, 55, 100.6}, 3 * sizeof(double));
    s->network.epochs = 4000;
    const double expected[2][3] = {{98, 55, 100.6}, {98, 70, 100}};
    for (int sigmoid = 0; sigmoid < 2; sigmoid++) {
        s->network.output = sigmoid;
        ams_predictor *p = toy_train(s, training);
        for (size_t i = 0; i < 3; i++)
            assert_close(toy_predict_at(s, p, ams_row(training.x, i), 0), expected[sigmoid][i],
                         0.5);
    }
}

TEST(related_rows_count_unless_declined) {
    AMS_SCRATCH(arena);
    toy_study *s = toy_create(arena, 1);
    ams_training_set training = toy_rows(s, 4);
    for (size_t i = 0; i < 4; i++) {
        ams_row(training.x, i)[HEAT] = ams_row(training.x, i)[PACE] = 0.5;
        training.y.at[i] = i < 1 ? 0.2 : 0.6;
    }
    training.target_row_count = 1;
    assert_close(toy_predict(s, toy_train(s, training), 0.5, 0.5, BOND), 0.5, 0.01);
    s->network.upd = true;
    assert_close(toy_predict(s, toy_train(s, training), 0.5, 0.5, BOND), 0.5, 0.01);
    s->config.use_related = false;
    assert_close(toy_predict(s, toy_train(s, training), 0.5, 0.5, BOND), 0.2, 0.01);
    training.target_row_count = 0;
    assert_close(toy_predict(s, toy_train(s, training), 0.5, 0.5, BOND), 0.5, 0.01);
}

TEST(each_source_learns_its_behaviour_and_a_new_one_gets_none) {
    AMS_SCRATCH(arena);
    toy_study *s = toy_create(arena, 1);
    ams_training_set training = toy_rows(s, 40);
    training.target_row_count = 20;
    for (size_t i = 0; i < 40; i++) {
        ams_row(training.x, i)[SOURCE] = i < training.target_row_count ? NAN : 11;
        training.y.at[i] += i < training.target_row_count ? 0.1 : -0.1;
    }
    s->network.behaviour = 5;
    s->network.behaviour_shrinkage = 1e-3;
    ams_predictor *p = toy_train(s, training);
    const double sources[] = {NAN, 11, 12}, offsets[] = {0.1, -0.1, 0};
    for (size_t i = 0; i < 3; i++)
        assert_close(toy_predict_at(s, p, (double[]){0.5, 0.5, 1, NAN, sources[i]}, BOND),
                     toy_bond(0.5, 0.5) + offsets[i], 0.03);
}

TEST(an_ensemble_scatters_less_than_its_members) {
    AMS_SCRATCH(arena);
    toy_study *s = toy_create(arena, 1);
    s->network.epochs = 1;
    ams_training_set training = toy_rows(s, 4);
    const ams_matrix guesses = ams_matrix_zeros(arena, 100, 2);
    for (training.seed = 0; training.seed < guesses.rows; training.seed++)
        for (size_t j = 0; j < 2; j++) {
            s->network.ensemble = j ? 9 : 1;
            ams_row(guesses, training.seed)[j] = toy_predict(s, toy_train(s, training), 1, 1, BOND);
        }
    assert_close(ams_matrix_stats(guesses, 0).sd / ams_matrix_stats(guesses, 1).sd, sqrt(9), 0.7);
}

TEST(penalties_hold_a_bound_where_there_are_no_rows) {
    AMS_SCRATCH(arena);
    toy_study *s = toy_create(arena, 1);
    s->outputs[0] = (ams_output){TOY_RESPONSES[LOAD].column, {0, 1000}, .response = AMS_NONE};
    const ams_training_set training = toy_rows(s, 12);
    for (size_t i = 0; i < 12; i++)
        training.y.at[i] = toy_load(ams_row(training.x, i)[HEAT] *= 0.5);
    assert_true(toy_predict(s, toy_train(s, training), 0.9, 0.5, 0) > 1020);
    s->network.loss = true;
    ams_predictor *p = toy_train(s, training);
    assert_true(toy_predict(s, p, 0.9, 0.5, 0) < 1002);
    assert_close(toy_predict(s, p, 0.2, 0.5, 0), toy_load(0.2), 8);
}

TEST(a_heavy_trend_overrules_the_rows) {
    AMS_SCRATCH(arena);
    toy_study *s = toy_create(arena, 1);
    s->schema.trends = &(ams_trend){BOND, PACE, true, 1};
    s->schema.trend_count = 1;
    s->network.loss = true;
    ams_predictor *p = toy_train(s, toy_rows(s, 12));
    assert_true(toy_predict(s, p, 0.5, 0.9, BOND) > toy_predict(s, p, 0.5, 0.1, BOND) - 0.01);
    assert_true(toy_predict(s, p, 0.9, 0.5, BOND) > toy_predict(s, p, 0.1, 0.5, BOND) + 0.1);
}

TEST(a_kept_first_layer_knows_an_input_that_the_rows_hold) {
    AMS_SCRATCH(arena);
    toy_study *s = toy_create(arena, 1);
    const ams_training_set training = toy_rows(s, 6);
    for (size_t i = 0; i < 6; i++) {
        ams_row(training.x, i)[PACE] = 0.5;
        training.y.at[i] = toy_bond(ams_row(training.x, i)[HEAT], 0.5) + 0.05;
    }
    s->network.upd = true;
    assert_false(ams_network_learner.knows_effect(toy_train(s, training), PACE, BOND));
    s->network.transfer_first = true;
    ams_predictor *p = toy_train(s, training);
    assert_true(ams_network_learner.knows_effect(p, PACE, BOND));
    assert_false(ams_network_learner.knows_effect(p, SHAPE, BOND));
    assert_close(toy_predict(s, p, 0.5, 0.9, BOND), toy_bond(0.5, 0.9) + 0.05, 0.02);
}

TEST(pretraining_covers_a_declared_level_that_no_row_has) {
    AMS_SCRATCH(arena);
    toy_study *s = toy_create(arena, 1);
    s->inputs[PACE].column.kind = AMS_LABEL;
    s->inputs[PACE].levels = (double[]){0, 1, NAN};
    s->network.upd = true;
    s->network.epochs = 0;
    const ams_training_set training = toy_rows(s, 1);
    ams_row(training.x, 0)[PACE] = 0;
    ams_predictor *p = toy_train(s, training);
    assert_close(toy_predict(s, p, 0.5, 0, BOND), toy_bond(0.5, 0), 0.02);
    assert_close(toy_predict(s, p, 0.5, 1, BOND), toy_bond(0.5, 1), 0.02);
}

TEST(pretraining_ignores_the_switches_and_the_rows) {
    AMS_SCRATCH(arena);
    double first = NAN;
    for (size_t variant = 0; variant < 4; variant++) {
        toy_study *s = toy_create(arena, OUTPUTS);
        s->network.upd = true;
        s->network.hyb = variant & 1;
        s->network.loss = variant & 2;
        s->network.epochs = 0;
        ams_predictor *p = toy_train(s, toy_rows(s, 3 * variant));
        const double bond = toy_predict(s, p, 0.8, 0.3, BOND);
        first = variant == 0 ? bond : first;
        assert_close(bond, first, 1e-6);
        assert_close(bond, toy_bond(0.8, 0.3), 0.02);
        assert_close(toy_predict(s, p, 0.8, 0.3, LOAD), toy_load(0.8), 4);
    }
}

static void assert_same_fit(const toy_study *s, const ams_fit *a, const ams_fit *b) {
    assert_memory_equal(a->learned, b->learned,
                        ams_network_learner.size(&s->config, &a->training) * sizeof(double));
    assert_memory_equal(a->curve, b->curve, s->network.epochs * sizeof(double));
}

TEST(a_fit_depends_on_neither_its_neighbours_nor_the_memo) {
    enum { FITS = 7 };
    for (int prior = AMS_PRIOR_PHYSICS; prior <= AMS_PRIOR_FOREST; prior++) {
        AMS_SCRATCH(arena);
        ams_error err;
        toy_study *s = toy_create(arena, OUTPUTS);
        ams_model_config *config = &s->config;
        ams_dnn_get_options(config)->upd = ams_dnn_get_options(config)->hyb =
            ams_dnn_get_options(config)->loss = true;
        ams_dnn_get_options(config)->prior = prior;
        config->physics.priors[0] = (ams_parameter_prior){.spread = 0.1, .calibrate = true};
        ams_dnn_get_options(config)->epochs = ams_dnn_get_options(config)->pretrain_epochs =
            ams_dnn_get_options(config)->ensemble = 2;
        ams_dnn_get_options(config)->behaviour = 2;
        ams_fit cold[FITS], warm[FITS];
        for (size_t i = 0; i < FITS; i++) {
            ams_training_set training = toy_rows(s, 4 + i);
            training.seed = i % 2;
            ams_row(training.x, 0)[SHAPE] = i == 3 ? 2 : 1;
            ams_row(training.x, 0)[SOURCE] = i == 5 ? 11 : 12;
            ams_row(training.x, 1)[SOURCE] = 12;
            cold[i] = toy_blank_fit(s, training);
            warm[i] = toy_blank_fit(s, training);
        }
        assert_ok(ams_network_learner.fit_many(config, s->workspace, cold, FITS, &err));
        assert_ok(ams_network_learner.fit_many(config, s->workspace, warm, FITS, &err));
        for (size_t i = 0; i < FITS; i++) {
            ams_fit alone = toy_blank_fit(s, cold[i].training);
            ams_workspace *fresh = ams_workspace_create(arena, &s->schema, s->workspace->isa);
            assert_ok(ams_network_learner.fit_many(config, fresh, &alone, 1, &err));
            assert_same_fit(s, &alone, &cold[i]);
            assert_same_fit(s, &alone, &warm[i]);
        }
    }
}

TEST(divergence_is_an_error) {
    AMS_SCRATCH(arena);
    ams_error err;
    toy_study *s = toy_create(arena, 1);
    s->network.activation = 0; /* relu */
    s->network.learning_rate = 1e30;
    ams_fit fit = toy_blank_fit(s, toy_rows(s, 8));
    assert_fails(ams_network_learner.fit_many(&s->config, s->workspace, &fit, 1, &err), AMS_FAILED,
                 "learning rate");
}

TEST(impossible_networks_are_refused) {
    AMS_SCRATCH(arena);
    ams_error err;
    toy_study *s = toy_create(arena, 1);
    const ams_training_set all = toy_rows(s, 4);
    s->network.epochs = 0;
    assert_fails(ams_network_learner.check(&s->config, &all, &err), AMS_BAD_INPUT, "epochs");
    s->hidden[0] = s->hidden[1] = (size_t)1 << 32;
    assert_fails(ams_network_learner.check(&s->config, &all, &err), AMS_BAD_INPUT,
                 "reduce network.hidden");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outputs_of_any_size_are_learned),
        cmocka_unit_test(an_output_that_nothing_measures_is_not_made_up),
        cmocka_unit_test(one_row_with_no_varying_input_is_reproduced),
        cmocka_unit_test(densities_beyond_a_sigmoids_reach_are_clipped_for_it_alone),
        cmocka_unit_test(related_rows_count_unless_declined),
        cmocka_unit_test(each_source_learns_its_behaviour_and_a_new_one_gets_none),
        cmocka_unit_test(an_ensemble_scatters_less_than_its_members),
        cmocka_unit_test(penalties_hold_a_bound_where_there_are_no_rows),
        cmocka_unit_test(a_heavy_trend_overrules_the_rows),
        cmocka_unit_test(a_kept_first_layer_knows_an_input_that_the_rows_hold),
        cmocka_unit_test(pretraining_covers_a_declared_level_that_no_row_has),
        cmocka_unit_test(pretraining_ignores_the_switches_and_the_rows),
        cmocka_unit_test(a_fit_depends_on_neither_its_neighbours_nor_the_memo),
        cmocka_unit_test(divergence_is_an_error),
        cmocka_unit_test(impossible_networks_are_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
