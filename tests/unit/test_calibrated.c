/* The calibrated learners' predictions and intervals, on simulated printers. */
#include "campaign.h"

static const ams_learner *const LEARNERS[] = {&ams_calibrated_learner, &ams_calibrated_gp_learner};

static double share_covered(ams_prediction p, ams_matrix y) {
    double covered = 0;
    for (size_t i = 0; i < y.rows * y.cols; i++)
        covered += y.at[i] >= p.lo.at[i] && y.at[i] <= p.hi.at[i];
    return covered / (double)(y.rows * y.cols);
}

/* Every third printer obeys the stadium law, which the model's form cannot match. */
static double coverage(const ams_learner *learner, size_t rows, size_t campaigns) {
    AMS_SCRATCH(arena);
    const campaign c = campaign_of(arena, 2);
    const ams_model_config *config = make_config(c, learner, "material: abs");
    const ams_physics stadium = fff_physics(arena, "{material: abs, law: stadium}");
    ams_random random = {rows, 0};
    double sum = 0;
    for (size_t i = 0; i < campaigns; i++) {
        const ams_physics printer = drawn_from(i % 3 ? config->physics : stadium, &random);
        const double noise = 0.1 * pow(2, ams_random_normal(&random));
        const ams_matrix x = settings_of(c, rows, &random), fresh = settings_of(c, 30, &random);
        const trained model = train(c, config, x, print(c, &printer, x, noise, &random), rows);
        sum += share_covered(predicted(c, model, fresh), print(c, &printer, fresh, noise, &random));
    }
    print_message("%s, %zu rows: %.3f covered\n", learner->name, rows, sum / (double)campaigns);
    return sum / (double)campaigns;
}

TEST(intervals_cover_nine_prints_in_ten) {
    for (size_t l = 0; l < 2; l++) {
        assert_close(coverage(LEARNERS[l], 4, 50), 0.9, 0.05);
        assert_close(coverage(LEARNERS[l], 20, 25), 0.9, 0.05);
    }
}

TEST(one_row_is_enough_to_start) {
    assert_true(coverage(&ams_calibrated_gp_learner, 1, 40) > 0.8);
}

static double width_at(campaign c, trained model, const double *setting, size_t input,
                       double value) {
    double *moved = ams_duplicate(c.arena, setting, INPUTS, sizeof(double));
    moved[input] = value;
    const ams_prediction p = predicted(c, model, (ams_matrix){moved, 1, INPUTS});
    return (p.hi.at[NECK] - p.lo.at[NECK]) / (p.value.at[NECK] * (1 - p.value.at[NECK]));
}

TEST(intervals_widen_in_every_input_even_one_that_never_varied) {
    AMS_SCRATCH(arena);
    const campaign c = campaign_of(arena, 2);
    const double centre[] = {235, 24, 0.7, 0.8, 2, 2, 35, NAN, NAN, NAN};
    const double far[] = {300, 6, 0.2, 2, 10, 10, 150, NAN, ams_label_code("petg")};
    for (size_t l = 0; l < 2; l++) {
        ams_random random = {7, 0};
        const ams_model_config *config = make_config(c, LEARNERS[l], "material: abs");
        const ams_matrix x = settings_of(c, 30, &random);
        const trained model =
            train(c, config, x, print(c, &config->physics, x, 0.05, &random), x.rows);
        for (size_t input = 0; input <= MATERIAL; input++) {
            assert_int_equal(model.learner->knows_effect(model.predictor, input, NECK),
                             input != SOURCE);
            if (input != SOURCE)
                assert_true(width_at(c, model, centre, input, far[input]) >
                            1.5 * width_at(c, model, centre, input, centre[input]));
        }
        assert_false(model.learner->knows_effect(model.predictor, FAN, NECK));
    }
}

/* The fan weakens necks, and sets the gloss. The physics knows neither. */
static ams_matrix print_with_fan(campaign c, ams_matrix x, double noise, ams_random *random) {
    const ams_physics printer = fff_physics(c.arena, "{material: abs, melt_capacity: 20}");
    const ams_matrix y = print(c, &printer, x, noise, random);
    for (size_t i = 0; i < x.rows; i++) {
        const double fan = ams_row(x, i)[FAN] = ams_random_uniform(random);
        ams_row(y, i)[NECK] -= 0.2 * fan * fan;
        ams_row(y, i)[GLOSS] = 70 - 30 * fan + 10 * noise * ams_random_normal(random);
    }
    return y;
}

TEST(the_discrepancy_learns_extra_inputs_and_outputs) {
    AMS_SCRATCH(arena);
    const campaign c = campaign_of(arena, 4);
    ams_random random = {8, 0};
    const ams_matrix x = settings_of(c, 40, &random), y = print_with_fan(c, x, 0.03, &random);
    const ams_matrix fresh = settings_of(c, 200, &random),
                     truth = print_with_fan(c, fresh, 0, &random);
    const ams_prediction plain =
        predicted(c, train(c, make_config(c, LEARNERS[0], "{}"), x, y, x.rows), fresh);
    const ams_prediction full =
        predicted(c, train(c, make_config(c, LEARNERS[1], "{}"), x, y, x.rows), fresh);
    assert_true(rms_error(plain.value, truth, NECK) > 0.04);
    assert_close(rms_error(full.value, truth, NECK), 0, 0.015);
    assert_close(plain.value.at[GLOSS], ams_matrix_stats(y, GLOSS).mean, 1e-9);
    assert_true(plain.lo.at[GLOSS] < 45 && plain.hi.at[GLOSS] > 65);
    assert_close(rms_error(full.value, truth, GLOSS), 0, 0.5);
}

TEST(strength_alone_with_gaps_and_mixed_geometries_is_enough) {
    AMS_SCRATCH(arena);
    const campaign c = campaign_of(arena, 3);
    const ams_physics printer =
        fff_physics(arena, "{material: pla, strength_bond: 15, melt_capacity: 10}");
    ams_random random = {9, 0};
    const ams_matrix x = settings_of(c, 130, &random);
    for (size_t i = 0; i < x.rows; i++)
        ams_row(x, i)[HEIGHT] = 0.2 + 0.2 * (double)(i % 3);
    const ams_matrix truth = print(c, &printer, x, 0, &random);
    const ams_matrix y = print(c, &printer, ams_matrix_slice(x, 0, 30), 0.02, &random);
    for (size_t i = 0; i < y.rows * y.cols; i++)
        y.at[i] = i % 3 == STRENGTH && i % 7 ? y.at[i] : NAN;
    const trained model =
        train(c, make_config(c, LEARNERS[1], "{}"), ams_matrix_slice(x, 0, 30), y, 30);
    assert_true(rms_error(predicted(c, model, x).value, truth, STRENGTH) <
                0.25 * ams_matrix_stats(truth, STRENGTH).sd);
}

TEST(thousands_of_rows_remove_the_error_of_a_wrong_law) {
    AMS_SCRATCH(arena);
    const campaign c = campaign_of(arena, 2);
    const ams_physics printer =
        fff_physics(arena, "{material: abs, law: cylinder, viscosity: 200}");
    ams_random random = {10, 0};
    const ams_matrix x = settings_of(c, 2000, &random), fresh = settings_of(c, 1000, &random);
    const trained model = train(c, make_config(c, LEARNERS[1], "{}"), x,
                                print(c, &printer, x, 0.05, &random), x.rows);
    const ams_prediction p = predicted(c, model, fresh);
    assert_close(rms_error(p.value, print(c, &printer, fresh, 0, &random), NECK), 0, 0.003);
    assert_close(share_covered(p, print(c, &printer, fresh, 0.05, &random)), 0.9, 0.03);
}

TEST(a_row_is_predicted_alike_alone_or_beside_one_that_fails) {
    AMS_SCRATCH(arena);
    const campaign c = campaign_of(arena, 2);
    const ams_model_config *config = make_config(c, LEARNERS[1], "{}");
    ams_random random = {11, 0};
    ams_error err;
    const ams_matrix x = settings_of(c, 10, &random), fresh = settings_of(c, 300, &random);
    const trained model = train(c, config, x, print(c, &config->physics, x, 0.1, &random), x.rows);
    const ams_prediction alone = predicted(c, model, ams_matrix_slice(fresh, 299, 1));
    const ams_prediction all = predicted(c, model, fresh);
    assert_memory_equal(alone.hi.at, ams_row(all.hi, 299), 2 * sizeof(double));
    ams_row(fresh, 3)[WIDTH] = 0.1;
    assert_fails(predict_unclipped(model.learner, model.predictor, fresh,
                                   (ams_prediction){.value = all.lo}, &err),
                 AMS_BAD_INPUT, "narrower");
    assert_true(isnan(ams_row(all.lo, 3)[NECK]));
    assert_memory_equal(alone.value.at, ams_row(all.lo, 299), 2 * sizeof(double));
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_cover_nine_prints_in_ten),
        cmocka_unit_test(one_row_is_enough_to_start),
        cmocka_unit_test(intervals_widen_in_every_input_even_one_that_never_varied),
        cmocka_unit_test(the_discrepancy_learns_extra_inputs_and_outputs),
        cmocka_unit_test(strength_alone_with_gaps_and_mixed_geometries_is_enough),
        cmocka_unit_test(thousands_of_rows_remove_the_error_of_a_wrong_law),
        cmocka_unit_test(a_row_is_predicted_alike_alone_or_beside_one_that_fails),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
