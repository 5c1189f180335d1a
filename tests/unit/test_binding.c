#include "check.h"

#include "io/csv/binding.h"
#include "io_fixture.h"

enum {
    TEMP,
    SPEED,
    HATCH,
    POWER,
    LAYERS,
    POROSITY,
    DENSITY,
    STRENGTH,
    MATERIAL,
    OWN,
    COLUMN_COUNT
};

static const ams_column COLUMNS[COLUMN_COUNT] = {
    {"nozzle_temp_c", "Nozzle temperature", "°C", .plausible = {100, 450}},
    {"speed_mm_s", "Scan speed", "mm/s", .aliases = "v"},
    {"hatch_um", "Hatch spacing", "µm", "h|hatch space", .plausible = {2, 3000}},
    {"laser_power_w", "Laser power", "W", .aliases = "power"},
    {"layers", "Layers", "", .kind = AMS_COUNT},
    {"porosity", "Porosity", "1", .optional = true, .plausible = {0, 1}},
    {"density_pct", "Relative density", "%", .optional = true, .plausible = {25, 105}},
    {"strength_mpa", "Strength", "MPa", .optional = true},
    {"material", "Material", "", .kind = AMS_LABEL},
    {"fan_speed", "Fan speed", "", .optional = true},
};

typedef struct {
    const char *text;
    int column;
    double first;        /* the value of the first row */
    const char *message; /* or words of the refusal */
    ams_mapping mapping;
} example;

static ams_status read_column(ams_arena *arena, const example *e, double **values, ams_error *err) {
    ams_csv_table csv;
    ams_labels labels = {0};
    ams_mapping mappings[COLUMN_COUNT] = {0};
    ams_binding bindings[COLUMN_COUNT];
    mappings[e->column] = e->mapping;
    AMS_TRY(ams_csv_parse(arena, e->text, "t.csv", &csv, err));
    AMS_TRY(ams_bind(arena, &csv, COLUMNS, mappings, COLUMN_COUNT, bindings, err));
    *values = ams_new(arena, double, csv.rows + 1);
    return ams_bound_read(arena, &csv, &COLUMNS[e->column], &bindings[e->column], nullptr, csv.rows,
                          &labels, *values, 1, err);
}

static void check_examples(const example *examples, size_t count) {
    for (const example *e = examples; e < examples + count; e++) {
        AMS_SCRATCH(arena);
        ams_error err;
        double *values;
        if (read_column(arena, e, &values, &err) != AMS_OK) {
            if (err.status != AMS_BAD_INPUT || !e->message || !strstr(err.message, e->message))
                fail_msg("%s\ngave: %s", e->text, err.message);
        } else if (e->message || (isnan(e->first) ? !isnan(*values) : *values != e->first)) {
            fail_msg("%s\ngave %.17g", e->text, *values);
        }
    }
}

#define CHECK(...)                                                                                 \
    const example examples[] = {__VA_ARGS__};                                                      \
    check_examples(examples, AMS_COUNT_OF(examples))
#define READS(file, index, value) {.text = (file), .column = (index), .first = (value)}
#define REFUSES(file, index, words) {.text = (file), .column = (index), .message = (words)}

TEST(headers_match_and_units_convert_to_the_bit) {
    CHECK(READS("Laser Power (W)\n200", POWER, 200), READS("LaserPowerKW\n0.37", POWER, 370),
          READS("Hatch space (mm)\n0.08", HATCH, 80), READS("hatch_mm\n0.07", HATCH, 70),
          READS("HATCH\n70", HATCH, 70), READS("Ｈatch （mm）\n0.07", HATCH, 70),
          READS("h [\xB5m]\n70", HATCH, 70), READS("Hatch in \u03BCm\n70", HATCH, 70),
          READS("Hatch (in)\n0.003", HATCH, 76.2), READS("Hatch,x\nmm,-\n0.11,1", HATCH, 110),
          READS("Porosity [%]\n4.5", POROSITY, 0.045), READS("% porosity\n0.07", POROSITY, 0.0007),
          READS("Porosity (-)\n0.07", POROSITY, 0.07),
          READS("Density (fraction)\n0.992", DENSITY, 99.2),
          READS("speed mm/min\n1830.6", SPEED, 30.51),
          READS("speed mm/min\n1000", SPEED, 1000.0 / 60), READS("v / m s-1\n1.1", SPEED, 1100),
          READS("Nozzle temp (K)\n503.25", TEMP, 230.1),
          READS("Nozzle temperature (\xB0"
                "F)\n446.18",
                TEMP, 230.1),
          READS("\"Nozzle-Temp, °C\"\n230", TEMP, 230),
          READS("Strength (N/mm²)\n31.7", STRENGTH, 31.7), READS("Fan speed (%)\n50", OWN, 50));
}

TEST(headers_are_never_conflated) {
    CHECK(READS("Speed (m/s),speed_mm_s\n1,2", SPEED, 2),
          READS("Density (g/cm3),Relative density\n8.9,99", DENSITY, 99),
          READS("Porosity (predicted),Porosity (%)\n1,2", POROSITY, 0.02),
          REFUSES("Hatch (mm),Hatch (µm)\n0.1,90", HATCH, "t.csv:1: both 'Hatch (mm)' and"),
          REFUSES("porosity,porosity\n0.1,0.2", POROSITY, "two columns are headed 'porosity'"),
          REFUSES("Density (g/cm3)\n8.9", DENSITY, "in the unit 'g/cm3'"),
          REFUSES("hatch_mm (µm)\n80", HATCH, "cannot be read as hatch_um"),
          REFUSES("Hatch (W)\n80", HATCH, "`data.columns: {hatch_um: {unit: \"µm\"}}`"),
          REFUSES("Power (MW)\n1", POWER, "in the unit 'MW'"),
          REFUSES("porosity_1\n0.1", POROSITY, "no column"),
          REFUSES("speed_min\n1", SPEED, "no column"), REFUSES("hum\n40", HATCH, "no column"));
}

TEST(a_header_serves_one_column) {
    AMS_SCRATCH(arena);
    ams_error err;
    ams_csv_table csv;
    ams_binding bound[2];
    const ams_column columns[] = {COLUMNS[SPEED], {.name = "speed", .unit = ""}};
    assert_ok(ams_csv_parse(arena, "speed\n1", "t.csv", &csv, &err));
    assert_ok(ams_bind(arena, &csv, columns, nullptr, 2, bound, &err));
    assert_true(bound[0].field == -1 && bound[1].field == 0);
    assert_ok(ams_csv_parse(arena, "Speed (m/s)\n1", "t.csv", &csv, &err));
    assert_fails(ams_bind(arena, &csv, columns, nullptr, 2, bound, &err), AMS_BAD_INPUT,
                 "could be speed_mm_s or speed");
}

TEST(mappings_override_headers) {
    CHECK({"Porosit\xE4t;porosity\n4,5;0", POROSITY, 0.045, .mapping = {"Porosität", .unit = "%"}},
          {"Abstand (mm)\n0.08", HATCH, 80, .mapping = {"abstand", .unit = nullptr}},
          {"abstand_mm\n0.08", HATCH, 80, .mapping = {"abstand_mm", .unit = nullptr}},
          {"hatch_um\n0.08", HATCH, 80, .mapping = {nullptr, .unit = "mm"}},
          {"Density (Archimedes)\n99", DENSITY, 99, .mapping = {nullptr, .unit = "%"}},
          {"gap (px)\n80", HATCH, 0, "in the unit 'px'", {"gap", .unit = nullptr}},
          {"hatch\n80", HATCH, 0, "in the unit 'W'", {nullptr, .unit = "W"}},
          {"Abstand\n80", HATCH, 0, "did you mean 'Abstand'?", {"Abstnd", .unit = nullptr}});
}

TEST(a_binding_states_its_conversion) {
    AMS_SCRATCH(arena);
    ams_error err;
    ams_csv_table csv;
    ams_binding bound[2];
    assert_ok(ams_csv_parse(arena, "speed (mm/min),Nozzle temp (F)\n1,1", "t", &csv, &err));
    assert_ok(ams_bind(arena, &csv, COLUMNS, nullptr, 2, bound, &err));
    assert_string_equal(bound[TEMP].unit, "°F");
    assert_close(212 * bound[TEMP].scale + bound[TEMP].offset, 100, 1e-12);
    assert_close(32 * bound[TEMP].scale + bound[TEMP].offset, 0, 1e-12);
    assert_close(600 * bound[SPEED].scale + bound[SPEED].offset, 10, 1e-12);
}

TEST(cells) {
    CHECK(READS("density\n99.2%", DENSITY, 99.2), READS("porosity;x\n4,5 %;1", POROSITY, 0.045),
          READS("Porosity (%)\n4.5%", POROSITY, 0.045), READS("hatch\n0.08 mm", HATCH, 80),
          READS("fan_speed\n\u22121.5E\u22123", OWN, -0.0015),
          READS("Fan speed (%)\n50%\n0\n70", OWN, 50), READS("porosity,x\nN/A,1", POROSITY, NAN),
          READS("porosity,x\n,1", POROSITY, NAN), READS("layers\n6.0", LAYERS, 6),
          READS("material,x\n abs ,1", MATERIAL, ams_label_code("ABS")),
          REFUSES("fan_speed\n50%\n0.7", OWN,
                  "t.csv:2: fan_speed is '50%', but the column has no unit"),
          REFUSES("layers\n6.5", LAYERS, "whole number"),
          REFUSES("speed,x\nNA,1", SPEED, "t.csv:2: speed_mm_s is 'NA'; fill it in"),
          REFUSES("speed\n1\n2O", SPEED, "t.csv:3: speed_mm_s is '2O', which is not a number"),
          REFUSES("speed\n1\n30-40", SPEED, "not a number"),
          REFUSES("speed\n1\n30 mm/s?", SPEED, "not a number"),
          REFUSES("speed\n1e999", SPEED, "too large"),
          REFUSES("speed\n5 W", SPEED, "cannot be converted"),
          REFUSES("speed,x\n#30,1", SPEED, "put a space after the #"),
          REFUSES("hatch\n0.08", HATCH,
                  "in mm or cm: if so, head the column 'Hatch spacing (mm)', or give "
                  "`data.columns: {hatch_um: {unit: \"mm\"}}`"),
          REFUSES("porosity\n4.5", POROSITY, "make sense in %"),
          REFUSES("density\n0.992", DENSITY, "make sense as a fraction"),
          REFUSES("nozzle temp\n503", TEMP, "make sense in K"),
          REFUSES("porosity\n-3", POROSITY, "outside 0 to 1; correct it"));
}

TEST(thousands_separators_need_evidence) {
    CHECK(READS("speed,x\n1.200,1", SPEED, 1.2), READS("speed,x\n\"1,200\",0.5", SPEED, 1200),
          READS("speed;x\n1.200;0,5", SPEED, 1200), READS("speed;x\n1,200;0,5", SPEED, 1.2),
          READS("speed;version\n1,200;1.5\n0,8;1.6", SPEED, 1.2),
          READS("speed;date\n1.200,5;01.02.2024", SPEED, 1200.5),
          READS("speed;x\n1\u202F200,5;1", SPEED, 1200.5),
          READS("speed;x\n1'200.5;1", SPEED, 1200.5), READS("speed;x\n1.200E+03;1", SPEED, 1200),
          REFUSES("speed,x\n\"1,200\",1", SPEED, "could be 1.2 or 1200"),
          REFUSES("speed;date\n1.200;01.02.2024", SPEED, "could be 1.2 or 1200"),
          REFUSES("speed;x;y\n1.200;0,5;0.5", SPEED, "could be"),
          REFUSES("speed;x\n1,20,0;1", SPEED, "not a number"));
}

TEST(guessed_columns_bind_to_their_own_headers) {
    static const char *const expected[][2] = {{"column_1", ""}, {"fan_speed", "%"}, {"infill", "%"},
                                              {"temp_top", ""}, {"temp_bed", ""},   {"rate", "rpm"},
                                              {"größe", ""}};
    enum { COUNT = AMS_COUNT_OF(expected) };
    AMS_SCRATCH(arena);
    ams_error err;
    ams_csv_table csv;
    ams_column columns[COUNT];
    ams_binding bindings[COUNT];
    assert_ok(ams_csv_parse(arena,
                            ",Fan speed (%),Infill,Temp (top),Temp (bed),Rate [rpm],Gr\xF6\xDF"
                            "e\n"
                            "0,50,20%,1,2,3,big\n1,NA,30%,1,2,3,small",
                            "t", &csv, &err));
    for (size_t i = 0; i < COUNT; i++)
        columns[i] = ams_column_guess(arena, &csv, i);
    assert_ok(ams_bind(arena, &csv, columns, nullptr, COUNT, bindings, &err));
    for (size_t i = 0; i < COUNT; i++) {
        assert_string_equal(columns[i].name, expected[i][0]);
        assert_string_equal(columns[i].unit, expected[i][1]);
        assert_int_equal(columns[i].kind, i + 1 == COUNT ? AMS_LABEL : AMS_REAL);
        assert_int_equal(bindings[i].field, i);
    }
}

TEST(typed_values) {
    AMS_SCRATCH(arena);
    ams_error err;
    ams_csv_table csv;
    double value;
    assert_ok(ams_csv_parse(arena, "a;b\n0,50;Gr\xFCn", "t", &csv, &err));
    assert_true(ams_cell_equals(&csv, 0, 0, ".5") && ams_cell_equals(&csv, 0, 1, " GRÜN"));
    assert_false(ams_cell_equals(&csv, 0, 0, "5") || ams_cell_equals(&csv, 0, 1, "Grau"));
    assert_ok(
        ams_column_parse_value("2%", &COLUMNS[POROSITY], (ams_typed_context){}, &value, &err));
    assert_true(value == 0.02);
    assert_ok(
        ams_column_parse_value(" 0.1mm", &COLUMNS[HATCH], (ams_typed_context){}, &value, &err));
    assert_true(value == 100);
    assert_fails(
        ams_column_parse_value("2", &COLUMNS[POROSITY], (ams_typed_context){}, &value, &err),
        AMS_BAD_INPUT, "in %");
    assert_fails(ams_column_parse_value("", &COLUMNS[SPEED], (ams_typed_context){}, &value, &err),
                 AMS_BAD_INPUT, "number");
}

enum { ROWS = 6 };

/* Hatches of `tenths` / 10 µm, among other columns, in a random dialect and unit. */
static const char *random_file(ams_arena *arena, ams_random *random, const int *tenths) {
    static const char *const ends[] = {"\n", "\r\n", "\r", "\n\n"};
    static const char *const tops[] = {"", "\xEF\xBB\xBF", "Cubes, May; lab 2\n", "# x\n\n"};
    static const char *const headers[] = {"HATCH_UM", "Hatch (mm)", "hatch space [\xB5m]", "h_mm"};
    const char *end = ends[ams_random_below(random, 4)],
               *quote = ams_random_below(random, 2) ? "\"" : "";
    const char separator = ",;\t"[ams_random_below(random, 3)];
    const char mark = (separator != ',' || *quote) && ams_random_below(random, 2) ? ',' : '.';
    const size_t style = ams_random_below(random, 4);
    const int scale = style % 2 ? 10000 : 10, decimals = style % 2 ? 4 : 1;
    const char *tail =
        ams_format(arena, "%.*s%s", (int)ams_random_below(random, 2), &separator, end);
    const char *text = ams_format(arena, "%sid%c%s%cnote%s", tops[ams_random_below(random, 4)],
                                  separator, headers[style], separator, tail);
    for (int row = 0; row < ROWS; row++)
        text = ams_format(arena, "%s#%d%c%s%d%c%0*d%s%c%s%s", text, row, separator, quote,
                          tenths[row] / scale, mark, decimals, tenths[row] % scale, quote,
                          separator, ams_random_below(random, 2) ? "\"ok; a, b\"" : "", tail);
    return text;
}

TEST(any_dialect_gives_the_same_bits_and_damage_gives_a_message) {
    for (ams_hash seed = 0; seed < 2000; seed++) {
        AMS_SCRATCH(arena);
        ams_random random = {seed, 0};
        ams_error err;
        int tenths[ROWS];
        double *values;
        for (int row = 0; row < ROWS; row++)
            tenths[row] = 20 + (int)ams_random_below(&random, 29000);
        example file = {.text = random_file(arena, &random, tenths), .column = HATCH};
        if (read_column(arena, &file, &values, &err) != AMS_OK)
            fail_msg("%s\ngave: %s", file.text, err.message);
        else
            for (int row = 0; row < ROWS; row++)
                assert_true(values[row] == tenths[row] / 10.0);
        file.text = damage(arena, &random, file.text);
        if (read_column(arena, &file, &values, &err) != AMS_OK)
            assert_fails(err.status, AMS_BAD_INPUT, "t.csv");
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(headers_match_and_units_convert_to_the_bit),
        cmocka_unit_test(headers_are_never_conflated),
        cmocka_unit_test(a_header_serves_one_column),
        cmocka_unit_test(mappings_override_headers),
        cmocka_unit_test(a_binding_states_its_conversion),
        cmocka_unit_test(cells),
        cmocka_unit_test(thousands_separators_need_evidence),
        cmocka_unit_test(guessed_columns_bind_to_their_own_headers),
        cmocka_unit_test(typed_values),
        cmocka_unit_test(any_dialect_gives_the_same_bits_and_damage_gives_a_message),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
