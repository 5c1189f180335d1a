/* The whole FFF physics, card to responses, against an independent solution. */
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "simulated.h"

constexpr size_t RESPONSE_COUNT = 4;

enum { INPUTS = 7, NECK = 0, POROSITY = 1 };

/* "law=stadium order=snake" as YAML. */
static const char *physics_yaml(ams_arena *arena, char *pairs) {
    const char *yaml = "material: abs\n";
    for (char *rest, *pair = strtok_r(pairs, " ", &rest); pair;
         pair = strtok_r(nullptr, " ", &rest)) {
        const int length = (int)strcspn(pair, "=");
        yaml = ams_format(arena, "%s%.*s: %s\n", yaml, length, pair, pair + length + 1);
    }
    return yaml;
}

TEST(stadium_and_cylinder_rows_are_met_within_1e4) {
    AMS_SCRATCH(arena);
    ams_simulator *simulator = simulator_of(arena, &ams_fff_process, nullptr);
    FILE *file = fopen("tests/reference/fff_solver.csv", "r");
    assert_non_null(file);
    size_t rows = 0;
    for (char line[256]; fgets(line, sizeof line, file);) {
        if (!strstr(line, "law=stadium") && !strstr(line, "law=cylinder"))
            continue;
        char *rest, *pairs = strtok_r(line, ",", &rest);
        double cells[INPUTS + 2], responses[RESPONSE_COUNT];
        for (size_t i = 0; i < AMS_COUNT_OF(cells); i++)
            cells[i] = strtod(strtok_r(nullptr, ",", &rest), nullptr);
        const ams_physics physics = physics_of(arena, &ams_fff_process, physics_yaml(arena, pairs));
        ams_error err;
        assert_ok(ams_simulate(simulator, &physics, (ams_matrix){cells, 1, INPUTS},
                               (ams_matrix){responses, 1, RESPONSE_COUNT}, &err));
        assert_close(responses[NECK], cells[INPUTS + NECK], 1e-4);
        assert_close(responses[POROSITY], cells[INPUTS + POROSITY], 1e-4);
        rows++;
    }
    fclose(file);
    assert_int_equal(rows, 14);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stadium_and_cylinder_rows_are_met_within_1e4),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
