/* The pooled learner, on machines simulated by a formula that is not of its own family. */
#include "learner_fixture.h"
#include "model/joint.h"
#include "model/learner.h"
#include "process/lpbf/lpbf.h"
#include "simulated.h"

enum { MATERIAL = AMS_LPBF_INPUTS, SOURCE, PREHEAT, INPUTS };
enum { DENSITY, WIDTH, HARDNESS, OUTPUTS };

static const ams_model_config *make_config(ams_arena *arena) {
    ams_input *inputs = ams_new(arena, ams_input, INPUTS);
    for (size_t i = 0; i < INPUTS; i++) {
        const ams_column extra = {"extra", .kind = i == PREHEAT ? AMS_REAL : AMS_LABEL};
        inputs[i] =
            (ams_input){i < AMS_LPBF_INPUTS ? ams_lpbf_process.inputs[i] : extra,
                        .declared = {NAN, NAN}, .parameter = AMS_NONE, .simulates = AMS_NONE};
    }
    ams_output *outputs = ams_new(arena, ams_output, OUTPUTS);
    for (size_t i = 0; i < OUTPUTS; i++)
        outputs[i].bounds = (ams_range){0, i == DENSITY ? 100 : INFINITY};
    outputs[DENSITY].response = AMS_LPBF_DENSITY;
    outputs[WIDTH].response = AMS_LPBF_WIDTH;
    outputs[HARDNESS].response = AMS_NONE;
    ams_schema *schema = ams_new(arena, ams_schema, 1);
    *schema = (ams_schema){&ams_lpbf_process,     .inputs = inputs,        outputs,
                           .input_count = INPUTS, .output_count = OUTPUTS, .material = MATERIAL,
                           .source = SOURCE,      .success = AMS_NONE};
    ams_model_config *config = ams_new(arena, ams_model_config, 1);
    *config = (ams_model_config){.schema = schema,
                                 .use_related = true,
                                 .use_source = true,
                                 .physics = physics_of(arena, &ams_lpbf_process, "{}")};
    return config;
}

static double draw_uniform(ams_random *random, double lo, double hi) {
    return lo + (hi - lo) * ams_random_uniform(random);
}

/* Rows of one machine, with density alone measured. Each has its own efficiency and floor. */
static void simulate_prints(ams_hash machine, ams_hash seed, ams_matrix x, ams_matrix y) {
    ams_random traits = {machine, 0}, random = {ams_hash_add(machine, seed), 0};
    const double efficiency = draw_uniform(&traits, 0.7, 1.4),
                 floor_pct = draw_uniform(&traits, 0.2, 2);
    for (size_t i = 0; i < x.rows; i++) {
        double *setting = ams_row(x, i);
        const double power = setting[AMS_LPBF_POWER] = draw_uniform(&random, 120, 320);
        const double speed = setting[AMS_LPBF_SPEED] = draw_uniform(&random, 500, 1400);
        const double hatch = setting[AMS_LPBF_HATCH] = draw_uniform(&random, 80, 120);
        setting[AMS_LPBF_LAYER] = 30;
        setting[SOURCE] = (double)machine;
        const double energy = efficiency * power / (speed * hatch * 30e-6);
        const double porosity = floor_pct + 25 / (1 + pow(energy / 32, 4)) + pow(energy / 170, 2);
        ams_row(y, i)[DENSITY] = 100 - porosity * exp(0.12 * ams_random_normal(&random));
    }
}

/* `own` prints of the machine, then `others` machines with 15 each. */
static ams_training_set make_training_set(ams_arena *arena, ams_hash machine, size_t own,
                                          size_t others) {
    const ams_matrix x = ams_matrix_missing(arena, own + 15 * others, INPUTS);
    const ams_matrix y = ams_matrix_missing(arena, x.rows, OUTPUTS);
    simulate_prints(machine, 1, ams_matrix_slice(x, 0, own), y);
    for (size_t m = 0, first = own; m < others; m++, first += 15)
        simulate_prints(1000 + m, 1, ams_matrix_slice(x, first, 15),
                        ams_matrix_slice(y, first, 15));
    return (ams_training_set){x, y, .target_row_count = own};
}

static ams_training_set make_test_set(ams_arena *arena, ams_hash machine) {
    const ams_training_set rows = make_training_set(arena, machine, 40, 0);
    simulate_prints(machine, 2, rows.x, rows.y);
    return rows;
}

static ams_predictor *train(ams_arena *arena, const ams_training_set *training) {
    const ams_model_config *config = make_config(arena);
    ams_workspace *workspace = ams_workspace_create(arena, config->schema, ams_isa_detect());
    const size_t size = ams_pooled_learner.size(config, training);
    double *learned = ams_new(arena, double, 2 * size);
    ams_predictor *predictor = nullptr;
    ams_error err;
    assert_ok(ams_pooled_learner.fit(config, workspace, training, learned, &err));
    for (size_t i = size; i < 2 * size; i++)
        assert_true(learned[i] == 0);
    assert_ok(
        ams_pooled_learner.open(arena, config, workspace, training, learned, &predictor, &err));
    return predictor;
}

static ams_prediction predict(ams_arena *arena, ams_predictor *predictor, ams_matrix x) {
    const ams_prediction out = {ams_matrix_zeros(arena, x.rows, OUTPUTS),
                                ams_matrix_zeros(arena, x.rows, OUTPUTS),
                                ams_matrix_zeros(arena, x.rows, OUTPUTS)};
    ams_error err;
    assert_ok(predict_unclipped(&ams_pooled_learner, predictor, x, out, &err));
    return out;
}

static double compute_rmse(ams_matrix predicted, ams_matrix measured, size_t output) {
    double sum = 0;
    for (size_t i = 0; i < measured.rows; i++)
        sum += pow(ams_row(predicted, i)[output] - ams_row(measured, i)[output], 2);
    return sqrt(sum / (double)measured.rows);
}

static double compute_error(const ams_training_set *training, const ams_training_set *test,
                            size_t output) {
    AMS_SCRATCH(arena);
    return compute_rmse(predict(arena, train(arena, training), test->x).value, test->y, output);
}

static void set_column(ams_matrix m, size_t column, double value) {
    for (size_t i = 0; i < m.rows; i++)
        ams_row(m, i)[column] = value;
}

TEST(four_prints_and_a_literature_beat_either_alone) {
    double alone = 0, unseen_group = 0, both = 0, spread = 0;
    for (ams_hash machine = 1; machine <= 12; machine++) {
        AMS_SCRATCH(arena);
        const ams_training_set test = make_test_set(arena, machine);
        const ams_training_set training_sets[] = {make_training_set(arena, machine, 4, 0),
                                                  make_training_set(arena, machine, 0, 6),
                                                  make_training_set(arena, machine, 4, 6)};
        alone += compute_error(&training_sets[0], &test, DENSITY);
        unseen_group += compute_error(&training_sets[1], &test, DENSITY);
        both += compute_error(&training_sets[2], &test, DENSITY);
        spread += ams_matrix_stats(test.y, DENSITY).sd;
    }
    assert_true(both < alone && both < unseen_group);
    assert_true(alone < 0.8 * spread && both < 0.5 * spread);
}

TEST(intervals_cover_about_nine_prints_in_ten) {
    double covered = 0;
    for (ams_hash machine = 1; machine <= 30; machine++) {
        AMS_SCRATCH(arena);
        const ams_training_set training =
            make_training_set(arena, machine, 6 + machine, machine % 3);
        const ams_training_set test = make_test_set(arena, machine);
        const ams_prediction out = predict(arena, train(arena, &training), test.x);
        for (size_t cell = DENSITY; cell < 40 * OUTPUTS; cell += OUTPUTS) {
            const ams_range interval = {out.lo.at[cell], out.hi.at[cell]};
            assert_true(ams_within(out.value.at[cell], interval));
            covered += ams_within(test.y.at[cell], interval);
        }
    }
    assert_close(covered / (30 * 40), 0.9, 0.05);
}

TEST(a_row_without_a_source_is_from_the_users_machine) {
    AMS_SCRATCH(arena);
    const ams_training_set training = make_training_set(arena, 1, 8, 2),
                           test = make_test_set(arena, 1);
    const double named = compute_error(&training, &test, DENSITY);
    set_column(test.x, SOURCE, NAN);
    assert_close(compute_error(&training, &test, DENSITY), named, 0);
    set_column(ams_matrix_slice(training.x, 0, 8), SOURCE, NAN);
    assert_close(compute_error(&training, &test, DENSITY), named, 1e-6);
    ams_predictor *predictor = train(arena, &training);
    const ams_prediction known = predict(arena, predictor, test.x);
    set_column(test.x, SOURCE, 77);
    const ams_prediction unseen = predict(arena, predictor, test.x);
    assert_true(ams_matrix_stats(unseen.lo, DENSITY).mean <
                ams_matrix_stats(known.lo, DENSITY).mean - 0.5);
}

TEST(a_row_is_predicted_alike_in_any_company) {
    AMS_SCRATCH(arena);
    const ams_training_set training = make_training_set(arena, 1, 8, 2);
    ams_predictor *predictor = train(arena, &training);
    const ams_prediction all = predict(arena, predictor, training.x);
    for (size_t i = 0; i < training.x.rows; i++) {
        ams_prediction one = predict(arena, predictor, ams_matrix_slice(training.x, i, 1));
        assert_close(one.lo.at[DENSITY], ams_row(all.lo, i)[DENSITY], 1e-9);
        ams_error err;
        one.lo = one.hi = (ams_matrix){0};
        assert_ok(predict_unclipped(&ams_pooled_learner, predictor,
                                    ams_matrix_slice(training.x, i, 1), one, &err));
        assert_close(one.value.at[DENSITY], ams_row(all.value, i)[DENSITY], 0);
    }
}

static ams_outliers list_outliers(ams_arena *arena, const ams_training_set *training) {
    ams_outliers outliers = {};
    ams_pooled_learner.list_outliers(arena, train(arena, training), &outliers);
    return outliers;
}

TEST(a_mistyped_density_does_little_harm) {
    double clean_error = 0, error = 0, false_count = 0;
    for (ams_hash machine = 1; machine <= 10; machine++) {
        AMS_SCRATCH(arena);
        const ams_training_set training = make_training_set(arena, machine, 24, machine % 2);
        const ams_training_set test = make_test_set(arena, machine);
        clean_error += compute_error(&training, &test, DENSITY);
        false_count += (double)list_outliers(arena, &training).count;
        const double measured = ams_row(training.y, 5)[DENSITY];
        ams_row(training.y, 5)[DENSITY] -= 30;
        error += compute_error(&training, &test, DENSITY);
        const ams_outliers outliers = list_outliers(arena, &training);
        assert_true(outliers.count == 1 && outliers.items->row == 5);
        assert_close(outliers.items->predicted, measured, 0.5 * (101 - measured));
    }
    assert_true(error < 1.2 * clean_error && false_count == 0);
}

static double compute_lower_end(ams_predictor *predictor, ams_matrix x, size_t row) {
    AMS_SCRATCH(arena);
    return predict(arena, predictor, ams_matrix_slice(x, row, 1)).lo.at[DENSITY];
}

TEST(a_discounted_print_stays_in_the_interval_at_its_setting) {
    AMS_SCRATCH(arena);
    const ams_training_set training = make_training_set(arena, 3, 30, 0);
    const double measured = ams_row(training.y, 5)[DENSITY] -= 30;
    assert_int_equal(list_outliers(arena, &training).count, 1);
    ams_predictor *predictor = train(arena, &training);
    for (size_t row = 0; row < training.x.rows; row++)
        assert_true((compute_lower_end(predictor, training.x, row) < measured + 5) == (row == 5));
}

TEST(neighbours_along_a_cliff_are_not_discounted) {
    AMS_SCRATCH(arena);
    const ams_training_set training = make_training_set(arena, 3, 30, 0);
    for (size_t row = 0; row < 3; row++) { /* balling, at more power and speed than any other row */
        ams_row(training.x, row)[AMS_LPBF_POWER] = 400 + 20 * (double)row;
        ams_row(training.x, row)[AMS_LPBF_SPEED] = 1700;
        ams_row(training.y, row)[DENSITY] = 92 - (double)row;
    }
    assert_int_equal(list_outliers(arena, &training).count, 0);
}

TEST(an_interval_has_a_width_far_from_any_print_and_above_100) {
    const double offsets[] = {0, 3};
    for (size_t i = 0; i < AMS_COUNT_OF(offsets); i++) {
        AMS_SCRATCH(arena);
        const ams_training_set training = make_training_set(arena, 2, 20, 0),
                               test = make_test_set(arena, 2);
        for (size_t row = 0; row < training.x.rows; row++) /* a trend that passes 100% */
            ams_row(training.y, row)[DENSITY] =
                96.7 + offsets[i] + ams_row(training.x, row)[AMS_LPBF_POWER] / 100;
        set_column(test.x, AMS_LPBF_POWER, 900);
        const ams_prediction out = predict(arena, train(arena, &training), test.x);
        assert_true(ams_matrix_stats(out.lo, DENSITY).range.hi < 99.9);
    }
}

/* The closed form must agree with refitting, and must not learn from a row's replicate. */
TEST(left_out_predictions_match_refitting) {
    double closed_form = 0, refitted = 0;
    for (ams_hash machine = 1; machine <= 4; machine++) {
        AMS_SCRATCH(arena);
        const ams_training_set training = make_training_set(arena, machine, 16, machine % 2);
        for (size_t row = 0; row < 16; row += 2) {
            memcpy(ams_row(training.x, row + 1), ams_row(training.x, row), INPUTS * sizeof(double));
            ams_row(training.y, row + 1)[DENSITY] = ams_row(training.y, row)[DENSITY] - 0.1;
        }
        auto out = ams_predictive_create(arena, make_config(arena)->schema, 16, AMS_MARGINALS);
        ams_error err;
        assert_ok(
            ams_pooled_learner.predict_left_out(train(arena, &training), &training, &out, &err));
        for (size_t row = 0; row < 16; row += 2) {
            double *first = &ams_row(training.y, row)[DENSITY], *second = first + OUTPUTS;
            const double measured = *first;
            *first = *second = NAN;
            const ams_matrix x = ams_matrix_slice(training.x, row, 1);
            refitted +=
                fabs(predict(arena, train(arena, &training), x).value.at[DENSITY] - measured);
            closed_form += fabs(ams_row(out.value, row)[DENSITY] - measured);
            *first = measured;
            *second = measured - 0.1;
        }
    }
    assert_close(closed_form / refitted, 1, 0.2);
}

TEST(densities_far_below_or_above_100_are_ordinary) {
    const double levels[] = {55, 100, 101.5};
    for (size_t i = 0; i < AMS_COUNT_OF(levels); i++) {
        AMS_SCRATCH(arena);
        const ams_training_set training = make_training_set(arena, 1, 12, 0),
                               test = make_test_set(arena, 1);
        set_column(training.y, DENSITY, levels[i]);
        set_column(test.y, DENSITY, fmin(levels[i], 100)); /* where predictions stop */
        assert_true(compute_error(&training, &test, DENSITY) < 0.01 * levels[i]);
    }
}

TEST(physics_speaks_for_inputs_that_never_varied) {
    AMS_SCRATCH(arena);
    const ams_training_set training = make_training_set(arena, 1, 8, 0),
                           test = make_test_set(arena, 1);
    ams_predictor *predictor = train(arena, &training);
    const ams_prediction thin = predict(arena, predictor, test.x);
    set_column(test.x, AMS_LPBF_LAYER, 90);
    const ams_prediction thick = predict(arena, predictor, test.x);
    assert_true(ams_matrix_stats(thick.value, DENSITY).mean <
                ams_matrix_stats(thin.value, DENSITY).mean - 1);
    assert_true(thick.hi.at[0] - thick.lo.at[0] > 2 * (thin.hi.at[0] - thin.lo.at[0]));
    assert_true(thin.value.at[WIDTH] > 50 && isnan(thin.value.at[HARDNESS]));
    assert_true(ams_pooled_learner.knows_effect(predictor, AMS_LPBF_LAYER, DENSITY));
    assert_false(ams_pooled_learner.knows_effect(predictor, AMS_LPBF_POWDER, DENSITY));
    assert_false(ams_pooled_learner.knows_effect(predictor, AMS_LPBF_LAYER, HARDNESS));
}

static void add_extras(const ams_training_set *rows, ams_hash seed) {
    ams_random random = {seed, 0};
    for (size_t i = 0; i < rows->x.rows; i++) {
        double *setting = ams_row(rows->x, i), *measured = ams_row(rows->y, i);
        setting[PREHEAT] = draw_uniform(&random, 20, 500);
        setting[MATERIAL] = ams_label_code(i % 2 ? "316l" : "an alloy without a card");
        measured[HARDNESS] = (i % 2 ? 220 : 400) - 0.1 * setting[PREHEAT];
        measured[WIDTH] = 330 * sqrt(setting[AMS_LPBF_POWER] / setting[AMS_LPBF_SPEED]);
    }
}

TEST(learns_extra_inputs_extra_outputs_and_widths) {
    AMS_SCRATCH(arena);
    const ams_training_set training = make_training_set(arena, 1, 40, 0),
                           test = make_test_set(arena, 1);
    add_extras(&training, 1);
    add_extras(&test, 2);
    const ams_matrix predicted = predict(arena, train(arena, &training), test.x).value;
    assert_true(compute_rmse(predicted, test.y, HARDNESS) <
                4); /* the preheat alone scatters it by 14 */
    assert_true(compute_rmse(predicted, test.y, WIDTH) < 5);
}

/* A pending print lowers the variance at its own setting by Bayes' rule, and little elsewhere. */
TEST(conditioning_follows_the_posterior_covariance) {
    AMS_SCRATCH(arena);
    const ams_training_set training = make_training_set(arena, 1, 12, 2),
                           test = make_test_set(arena, 1);
    memcpy(ams_row(test.x, 1), ams_row(test.x, 0), INPUTS * sizeof(double));
    memcpy(ams_row(test.x, 2), ams_row(test.x, 0), INPUTS * sizeof(double));
    ams_row(test.x, 2)[SOURCE] = 1000;
    auto out = ams_predictive_create(arena, make_config(arena)->schema, test.x.rows, AMS_JOINT);
    ams_error err;
    assert_ok(ams_pooled_learner.predict(train(arena, &training), test.x, &out, &err));
    const ams_component *component = out.mixtures[DENSITY].components;
    const double *after = component->latent_variance, noise = component->noise_variance[0];
    const double *before = ams_duplicate(arena, after, test.x.rows, sizeof *after);
    ams_predictive_condition(&out, 0, DENSITY, NAN);
    assert_close(after[1], before[0] * noise / (before[0] + noise), 1e-6);
    assert_close(after[2], before[2], 0);
    double mean_ratio = 0;
    for (size_t i = 3; i < test.x.rows; i++)
        mean_ratio += after[i] / before[i] / (double)(test.x.rows - 3);
    assert_true(mean_ratio > 0.8 && mean_ratio < 1);
}

TEST(refuses_another_process) {
    const ams_model_config config = {.schema = &(ams_schema){.process = &ams_table_process}};
    ams_error err;
    assert_fails(ams_pooled_learner.check(&config, nullptr, &err), AMS_BAD_INPUT, "lpbf only");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(four_prints_and_a_literature_beat_either_alone),
        cmocka_unit_test(intervals_cover_about_nine_prints_in_ten),
        cmocka_unit_test(a_row_without_a_source_is_from_the_users_machine),
        cmocka_unit_test(a_row_is_predicted_alike_in_any_company),
        cmocka_unit_test(a_mistyped_density_does_little_harm),
        cmocka_unit_test(a_discounted_print_stays_in_the_interval_at_its_setting),
        cmocka_unit_test(neighbours_along_a_cliff_are_not_discounted),
        cmocka_unit_test(an_interval_has_a_width_far_from_any_print_and_above_100),
        cmocka_unit_test(left_out_predictions_match_refitting),
        cmocka_unit_test(densities_far_below_or_above_100_are_ordinary),
        cmocka_unit_test(physics_speaks_for_inputs_that_never_varied),
        cmocka_unit_test(learns_extra_inputs_extra_outputs_and_widths),
        cmocka_unit_test(conditioning_follows_the_posterior_covariance),
        cmocka_unit_test(refuses_another_process),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
