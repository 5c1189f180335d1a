/* Mistakes, unrelated machines and closed-form cross-validation, on simulated printers. */
#include "campaign.h"

static ams_outliers list_outliers(campaign c, trained model) {
    ams_outliers outliers = {};
    model.learner->list_outliers(c.arena, model.predictor, &outliers);
    return outliers;
}

/* The squared distance between two printers' calibrated parameters, in prior spreads. */
static double compute_squared_distance(const ams_physics *a, const ams_physics *b) {
    double sum = 0;
    for (size_t p = 0; p < a->process->parameter_count; p++)
        if (a->priors[p].calibrate && a->values[p] != b->values[p])
            sum += pow((a->priors[p].logarithmic ? log(a->values[p] / b->values[p])
                                                 : a->values[p] - b->values[p]) /
                           a->priors[p].spread,
                       2);
    return sum;
}

TEST(a_misplaced_decimal_point_changes_neither_predictions_nor_parameters) {
    AMS_SCRATCH(arena);
    const campaign c = campaign_of(arena, 2);
    const ams_model_config *config = make_config(c, &ams_calibrated_gp_learner, "material: abs");
    ams_random random = {21, 0};
    double errors[3] = {}, distances[3] = {}, false_alarm_count = 0;
    for (size_t draw = 0; draw < 30; draw++) {
        const ams_physics printer = drawn_from(config->physics, &random);
        const ams_matrix x = settings_of(c, 6 + draw % 7, &random),
                         fresh = settings_of(c, 30, &random);
        const ams_matrix y = print(c, &printer, x, 0.08, &random),
                         truth = print(c, &printer, fresh, 0, &random);
        const double porosity = y.at[POROSITY];
        for (size_t k = 0; k < 3; k++) {
            y.at[POROSITY] = fmin(1, porosity * (double[]){1, 10, 0.1}[k]);
            const trained model = train(c, config, x, y, x.rows);
            errors[k] += rms_error(predicted(c, model, fresh).value, truth, POROSITY);
            distances[k] +=
                compute_squared_distance(&printer, model.learner->physics(model.predictor));
            false_alarm_count += k == 0 && list_outliers(c, model).count > 0;
        }
    }
    for (size_t k = 1; k < 3; k++) {
        print_message("errors rise by %.3f, and the parameters' by %.3f\n", errors[k] / errors[0],
                      sqrt(distances[k] / distances[0]));
        assert_true(errors[k] < 1.2 * errors[0] && sqrt(distances[k] / distances[0]) < 1.2);
    }
    assert_true(false_alarm_count <= 2);
}

TEST(mistakes_are_listed_unless_a_repeat_confirms_them) {
    AMS_SCRATCH(arena);
    const campaign c = campaign_of(arena, 2);
    const ams_model_config *config = make_config(c, &ams_calibrated_learner, "material: abs");
    ams_random random = {22, 0};
    const ams_matrix x = settings_of(c, 30, &random);
    memcpy(ams_row(x, 9), ams_row(x, 4), x.cols * sizeof(double));
    const ams_matrix y = print(c, &config->physics, x, 0.05, &random);
    const double clean = ams_row(y, 4)[POROSITY];
    ams_row(y, 0)[NECK] = ams_row(y, 0)[POROSITY] = NAN;
    ams_row(y, 4)[POROSITY] = 0.6;
    const ams_outliers outliers = list_outliers(c, train(c, config, x, y, x.rows));
    assert_int_equal(outliers.count, 1);
    assert_int_equal(outliers.items->row, 4);
    assert_int_equal(outliers.items->output, POROSITY);
    assert_close(outliers.items->predicted, clean, 0.02);
    ams_row(y, 9)[POROSITY] = 0.55;
    assert_int_equal(list_outliers(c, train(c, config, x, y, x.rows)).count, 0);
}

TEST(a_mistyped_setting_is_left_out_with_its_row) {
    AMS_SCRATCH(arena);
    const campaign c = campaign_of(arena, 2);
    const ams_model_config *config = make_config(c, &ams_calibrated_gp_learner, "material: abs");
    ams_random random = {23, 0};
    const ams_matrix x = settings_of(c, 20, &random);
    ams_row(x, 7)[SPEED] = 16;
    const ams_matrix y = print(c, &config->physics, x, 0.05, &random);
    ams_row(x, 7)[SPEED] = 160;
    const ams_outliers outliers = list_outliers(c, train(c, config, x, y, x.rows));
    assert_int_equal(outliers.count, 2);
    assert_true(outliers.items[0].row == 7 && outliers.items[1].row == 7);
}

TEST(rows_of_an_unrelated_machine_do_no_harm) {
    AMS_SCRATCH(arena);
    const campaign c = campaign_of(arena, 2);
    const ams_model_config *config = make_config(c, &ams_calibrated_gp_learner, "material: abs");
    ams_random random = {24, 0};
    double alone = 0, joined = 0;
    for (size_t draw = 0; draw < 30; draw++) {
        const ams_physics printer = drawn_from(config->physics, &random),
                          other = drawn_from(config->physics, &random);
        const ams_matrix x = settings_of(c, 40, &random), fresh = settings_of(c, 30, &random);
        const ams_matrix own_x = ams_matrix_slice(x, 0, 4 + draw % 5);
        const ams_matrix y = print(c, &other, x, 0.08, &random),
                         own_y = print(c, &printer, own_x, 0.08, &random);
        const ams_matrix truth = print(c, &printer, fresh, 0, &random);
        memcpy(y.at, own_y.at, own_y.rows * own_y.cols * sizeof(double));
        alone += rms_error(predicted(c, train(c, config, own_x, own_y, own_x.rows), fresh).value,
                           truth, NECK);
        joined +=
            rms_error(predicted(c, train(c, config, x, y, own_x.rows), fresh).value, truth, NECK);
    }
    print_message("errors rise by %.3f\n", joined / alone);
    assert_true(joined < 1.05 * alone);
}

/* Rows 0 and 1 share a setting. The reference is a real fit without both. */
TEST(left_out_predictions_match_a_refit) {
    AMS_SCRATCH(arena);
    const campaign c = campaign_of(arena, 2);
    ams_random random = {25, 0};
    ams_error err;
    const ams_learner *const learners[] = {&ams_calibrated_learner, &ams_calibrated_gp_learner};
    for (size_t l = 0; l < 2; l++) {
        const ams_model_config *config = make_config(c, learners[l], "material: abs");
        const ams_matrix x = settings_of(c, 30, &random);
        ams_row(x, 0)[SPEED] += 0.5;
        memcpy(ams_row(x, 1), ams_row(x, 0), x.cols * sizeof(double));
        const ams_matrix y = print(c, &config->physics, x, 0.1, &random);
        ams_row(y, 5)[NECK] = NAN;
        const ams_training_set training = ams_training_set_create(x, y, x.rows, 1);
        ams_predictive left_out = ams_predictive_create(arena, c.schema, x.rows, AMS_MARGINALS);
        assert_ok(learners[l]->predict_left_out(train(c, config, x, y, x.rows).predictor, &training,
                                                &left_out, &err));
        const trained refit =
            train(c, config, ams_matrix_slice(x, 2, 28), ams_matrix_slice(y, 2, 28), 28);
        const ams_prediction expected = predicted(c, refit, ams_matrix_slice(x, 0, 1));
        const ams_marginal marginal = ams_predictive_get_marginal(&left_out, 1, NECK);
        const double width = expected.hi.at[NECK] - expected.lo.at[NECK];
        assert_close(marginal.value, expected.value.at[NECK], 0.05 * width);
        assert_close(ams_marginal_compute_quantile(&marginal, 0.95), expected.hi.at[NECK],
                     0.15 * width);
        assert_true(isnan(ams_row(left_out.value, 5)[NECK]));
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_misplaced_decimal_point_changes_neither_predictions_nor_parameters),
        cmocka_unit_test(mistakes_are_listed_unless_a_repeat_confirms_them),
        cmocka_unit_test(a_mistyped_setting_is_left_out_with_its_row),
        cmocka_unit_test(rows_of_an_unrelated_machine_do_no_harm),
        cmocka_unit_test(left_out_predictions_match_a_refit),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
