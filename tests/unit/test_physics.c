#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "process/cards.h"
#include "simulated.h"

static double value_of(const ams_physics *physics, const char *name) {
    return physics->values[ams_physics_parameter(physics->process, name)];
}

static ams_parameter_prior get_parameter_prior(const ams_physics *physics, const char *name) {
    return physics->priors[ams_physics_parameter(physics->process, name)];
}

static void remove_file(void *path) {
    unlink(path);
}

/* An empty card's file, which lasts as long as the arena. */
static const char *new_card(ams_arena *arena) {
    char *path = ams_format(arena, "%s/amstudy_cardXXXXXX.yaml", P_tmpdir);
    assert_int_equal(close(mkstemps(path, (int)strlen(".yaml"))), 0);
    ams_arena_defer(arena, remove_file, path);
    return path;
}

/* Returns the `physics` map that names the card. */
static const char *write_card(ams_arena *arena, const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    return ams_format(arena, "material: %s", path);
}

static void assert_round_trip(const ams_physics *physics) {
    AMS_SCRATCH(arena);
    const char *text = ams_yaml_emit(arena, ams_physics_describe(arena, physics));
    const ams_physics again = physics_of(arena, physics->process, text);
    assert_int_equal(ams_physics_compute_hash(&again), ams_physics_compute_hash(physics));
    assert_string_equal(again.material, physics->material);
    for (size_t i = 0; i < physics->process->parameter_count; i++)
        assert_close(again.priors[i].spread, physics->priors[i].spread, 0);
}

TEST(every_built_in_card_reads_and_round_trips) {
    AMS_SCRATCH(arena);
    for (const ams_process *const *process = ams_processes; *process; process++) {
        size_t card_count;
        const ams_card *cards = ams_cards_built_in(arena, *process, &card_count);
        assert_true(card_count > 0 || !(*process)->default_card);
        for (const ams_card *card = cards; card < cards + card_count; card++) {
            const ams_physics physics =
                physics_of(arena, *process, ams_format(arena, "material: %s", card->name));
            assert_string_equal(physics.material, card->name);
            assert_round_trip(&physics);
        }
    }
}

TEST(a_card_builds_on_its_base) {
    AMS_SCRATCH(arena);
    const ams_physics abs = physics_of(arena, &ams_fff_process, "material: ABS");
    assert_close(value_of(&abs, "viscosity"), 5100, 0);
    assert_close(get_parameter_prior(&abs, "viscosity").spread, log(10), 0);
    assert_close(value_of(&abs, "melt_capacity"), 15, 0);
    assert_true(get_parameter_prior(&abs, "viscosity").calibrate &&
                !get_parameter_prior(&abs, "viscosity").pinned);
    assert_false(get_parameter_prior(&abs, "density").pinned || abs.calibrated);
}

TEST(names_ignore_case_and_punctuation) {
    AMS_SCRATCH(arena);
    assert_string_equal(ams_physics_card_for(&ams_lpbf_process, " Ti-6Al-4V"), "ti6al4v");
    assert_string_equal(ams_physics_card_for(&ams_lpbf_process, "c 18150"), "cucrzr");
    assert_string_equal(physics_of(arena, &ams_lpbf_process, "material: generic").card,
                        "generic_metal");
    assert_string_equal(physics_of(arena, &ams_fff_process, "").card, "generic");
    assert_null(ams_physics_card_for(&ams_fff_process, "ti6al4v"));
    assert_null(ams_physics_card_for(&ams_fff_process, ""));
}

static void assert_card(const ams_process *process, const char *label, const char *expected) {
    const char *card = ams_physics_card_for(process, label);
    if (card && expected ? strcmp(card, expected) != 0 : card != expected)
        fail_msg("'%s' gets the card %s", label, card ? card : "none");
}

TEST(labels_match_cards_in_any_word_order_and_with_qualifiers) {
    static const char *const metals[][2] = {
        {"316L Stainless Steel", "316l"},     {"SS-316 L", "316l"},
        {"AISI 316L (1.4404)", "316l"},       {"718 Inconel", "in718"},
        {"Inconel® 718 powder", "in718"},     {"UNS N07718", "in718"},
        {"Ti-6Al-4V Grade 5", "ti6al4v"},     {"Titanium Ti6Al4V ELI", "ti6al4v"},
        {"Aluminium AlSi10Mg", "alsi10mg"},   {"CuCrZr copper alloy", "cucrzr"},
        {"EOS Maraging Steel MS1", "18ni300"}};
    static const char *const others[] = {"banana",   "stainless steel", "copper alloy",
                                         "Cu-Cr",    "316L + 5% TiC",   "Inconel 7180",
                                         "titanium", "316L/IN718",      "-"};
    for (size_t i = 0; i < AMS_COUNT_OF(metals); i++)
        assert_card(&ams_lpbf_process, metals[i][0], metals[i][1]);
    for (size_t i = 0; i < AMS_COUNT_OF(others); i++)
        assert_card(&ams_lpbf_process, others[i], nullptr);
    assert_card(&ams_fff_process, "Prusament PETG, black", "petg");
    assert_card(&ams_fff_process, "Generic PLA", "pla");
    for (const char *const *label =
             (const char *[]){"PLA-CF", "PLA wood", "PLA/ABS", "PET", nullptr};
         *label; label++)
        assert_card(&ams_fff_process, *label, nullptr);
}

TEST(a_bare_value_is_a_fact_and_one_with_a_spread_is_a_prior) {
    AMS_SCRATCH(arena);
    const ams_physics fact =
        physics_of(arena, &ams_fff_process, "{viscosity: 3400, density: 1000}");
    assert_false(get_parameter_prior(&fact, "viscosity").calibrate);
    assert_close(get_parameter_prior(&fact, "viscosity").spread, log(10), 0);
    assert_true(get_parameter_prior(&fact, "density").pinned &&
                get_parameter_prior(&fact, "slip_gap").calibrate);
    assert_round_trip(&fact);

    const ams_physics prior =
        physics_of(arena, &ams_fff_process, "viscosity: {value: 3400, sd: 100}");
    assert_true(get_parameter_prior(&prior, "viscosity").calibrate);
    assert_false(get_parameter_prior(&prior, "viscosity").logarithmic);

    const ams_physics listed =
        physics_of(arena, &ams_fff_process, "{h_air: 50, calibrate: [h_air]}");
    assert_true(get_parameter_prior(&listed, "h_air").calibrate);
    assert_false(get_parameter_prior(&listed, "slip_gap").calibrate);
    assert_round_trip(&listed);
    assert_int_not_equal(ams_physics_compute_hash(&listed), ams_physics_compute_hash(&prior));
}

TEST(a_users_card_round_trips_without_its_file) {
    AMS_SCRATCH(arena);
    const char *path = new_card(arena);
    const char *yaml =
        write_card(arena, path, "process: fff\nbase: abs\nh_air: 40\ncalibrated: true\n");
    const ams_physics physics = physics_of(arena, &ams_fff_process, yaml);
    unlink(path);
    assert_close(value_of(&physics, "h_air"), 40, 0);
    assert_close(value_of(&physics, "density"), 1050, 0);
    assert_true(physics.calibrated && get_parameter_prior(&physics, "viscosity").pinned);
    assert_round_trip(&physics);
}

TEST(mistakes_in_a_card_name_its_line) {
    AMS_SCRATCH(arena);
    const char *path = new_card(arena);
    const char *cases[][2] = {
        {"base: abs\nh_aire: 4\n", ".yaml:2: unknown key 'h_aire'"},
        {"process: lpbf\n", ".yaml:1: this card is for another process"},
        {ams_format(arena, "base: %s\n", strrchr(path, '/') + 1), "circular"}};
    ams_physics physics;
    ams_error err;
    for (size_t i = 0; i < AMS_COUNT_OF(cases); i++)
        assert_fails(physics_from(arena, &ams_fff_process, write_card(arena, path, cases[i][0]),
                                  &physics, &err),
                     AMS_BAD_INPUT, cases[i][1]);
}

TEST(mistakes_in_a_study_say_how_to_mend_them) {
    AMS_SCRATCH(arena);
    static const char *const cases[][2] = {
        {"law: stadium\nviscocity: 1",
         "study.yaml:2: unknown key 'viscocity'; did you mean 'viscosity'?"},
        {"material: ptg", "did you mean 'petg'?"},
        {"material: absent.yaml", "absent.yaml"},
        {"law: stadion", "did you mean 'stadium'?"},
        {"contact_fraction: 0.3",
         "study.yaml:1: contact_fraction is 0.3; give a value from 0 to 0.25"},
        {"h_air: {value: lots}", "h_air is 'lots'"},
        {"h_air: {sd: 1, factor: 2}", "keep one"},
        {"h_air: {factor: 0.5}", "at least 1"},
        {"calibrate: [cutoff_temp_c]", "`cutoff_temp_c: {value: 130, sd: ...}`"},
        {"calibrate: [law]", "is a choice"},
        {"calibrate: [h_aire]", "did you mean 'h_air'?"},
        {"{slip_gap: 0, calibrate: [slip_gap]}", "no factor can move"},
        {"abs", "not a map"},
    };
    ams_physics physics;
    ams_error err;
    for (size_t i = 0; i < AMS_COUNT_OF(cases); i++)
        assert_fails(physics_from(arena, &ams_fff_process, cases[i][0], &physics, &err),
                     AMS_BAD_INPUT, cases[i][1]);
}

TEST(a_process_may_have_no_physics) {
    AMS_SCRATCH(arena);
    ams_physics physics = physics_of(arena, &ams_table_process, "");
    assert_round_trip(&physics);
    ams_error err;
    assert_fails(physics_from(arena, &ams_table_process, "material: abs", &physics, &err),
                 AMS_BAD_INPUT, "no physics");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_built_in_card_reads_and_round_trips),
        cmocka_unit_test(a_card_builds_on_its_base),
        cmocka_unit_test(names_ignore_case_and_punctuation),
        cmocka_unit_test(labels_match_cards_in_any_word_order_and_with_qualifiers),
        cmocka_unit_test(a_bare_value_is_a_fact_and_one_with_a_spread_is_a_prior),
        cmocka_unit_test(a_users_card_round_trips_without_its_file),
        cmocka_unit_test(mistakes_in_a_card_name_its_line),
        cmocka_unit_test(mistakes_in_a_study_say_how_to_mend_them),
        cmocka_unit_test(a_process_may_have_no_physics),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
