#include "check.h"

#include "base/capacity.h"
#include "base/text.h"
#include "io/yaml/yaml.h"
#include "io_fixture.h"

static ams_node *parse(ams_arena *arena, const char *text) {
    ams_error err;
    ams_node *root;
    assert_ok(ams_yaml_parse(arena, text, "s.yaml", &root, &err));
    return root;
}

static void assert_tree(const ams_node *actual, const char *expected) {
    AMS_SCRATCH(arena);
    if (!trees_equal(actual, parse(arena, expected)))
        fail_msg("expected %s, got\n%s", expected, ams_yaml_emit(arena, actual));
}

TEST(nodes_know_their_place) {
    AMS_SCRATCH(arena);
    const ams_node *root =
        parse(arena, "# study\nseed: 1\ndata:\n  file: a.csv\nm: [x, {n: 2}]\ne:");
    assert_string_equal(ams_node_find(root, "data.file")->text, "a.csv");
    assert_int_equal(ams_node_find(root, "data.file")->line, 4);
    assert_int_equal(ams_node_get(root, "data")->line, 3);
    assert_string_equal(ams_node_find(root, "m.1.n")->text, "2");
    assert_null(ams_node_get(root, "e"));
    assert_null(ams_node_find(root, "m.2"));
    assert_null(ams_node_find(root, "seed.x"));
    assert_int_equal(parse(arena, "# nothing\n")->kind, AMS_NULL);
}

TEST(files_read_alike_however_saved) {
    static const struct {
        const char *bytes;
        size_t size;
    } files[] = {
#define BYTES(text) {text, sizeof(text) - 1}
        BYTES("\xEF\xBB\xBF"
              "a:\r\n  b: 1\r\n"),
        BYTES("a:\r  b: 1"),
        BYTES("---\na:\n\u00A0\u00A0b:\u00A01\u00A0\n---\n"),
        BYTES("a: {b:\t1}\t# tabs may separate\n...\n"),
        BYTES("\xFF\xFE"
              "a\0:\0\n\0 \0b\0:\0 \0"
              "1\0"),
    };
    for (size_t i = 0; i < AMS_COUNT_OF(files); i++) {
        AMS_SCRATCH(arena);
        ams_error err;
        ams_node *root;
        assert_ok(
            ams_yaml_read(arena, save_bytes(arena, files[i].bytes, files[i].size), &root, &err));
        assert_tree(root, "{a: {b: 1}}");
    }
}

TEST(faults_give_line_and_fix) {
    static const char *const cases[][2] = {
        {"a: 1\nb: 2\na: 3", "s.yaml:3: the key 'a' is also on line 1"},
        {"a:\n\tb: 1", "indent with spaces"},
        {"a: 1\n---\nb: 2", "s.yaml:3: a second document"},
        {"a: [1, 2\nb: 3\n", "s.yaml:1: 'a: [1, 2'"},
        {"a: 1\nb 2\nc: 3", "s.yaml:2: 'b 2'"},
        {"unit: %", "in quotes"},
        {"file: \"C:\\Users\\x.csv\"", "single quotes"},
        {"a: {b: 1,5}", "'1,5' is not a number"},
        {"a: 1\nb: 20 \xB0"
         "C",
         "s.yaml:2: invalid leading UTF-8 octet; save the file"},
        {"a: *b", "*b has no &b"},
        {"a: &a [*a]", "*a has no &a"},
        {"[a]: 1", "a key is"},
        {"a: \"x\\0y\"", "null character"},
    };
    for (size_t i = 0; i < AMS_COUNT_OF(cases); i++) {
        AMS_SCRATCH(arena);
        ams_error err;
        ams_node *root;
        assert_fails(ams_yaml_parse(arena, cases[i][0], "s.yaml", &root, &err), AMS_BAD_INPUT,
                     cases[i][1]);
    }
}

TEST(aliases_are_copies_and_merges_yield_to_own_keys) {
    AMS_SCRATCH(arena);
    ams_node *root = parse(arena, "a: &n {x: 1, y: 2}\nb: {<<: *n, x: 3}\nc: *n");
    ams_node_put_path(arena, root, "c.y", ams_node_create_number(arena, 4));
    assert_tree(root, "{a: {x: 1, y: 2}, b: {x: 3, y: 2}, c: {x: 1, y: 4}}");
}

TEST(limits_stop_nesting_and_alias_growth) {
    AMS_SCRATCH(arena);
    ams_error err;
    ams_node *root;
    const char *deep = "1", *wide = "k0: &k0 [1, 1]\n";
    for (int i = 1; i <= AMS_MAX_YAML_DEPTH; i++) {
        deep = ams_format(arena, "[%s]", deep);
        wide = ams_format(arena, "%sk%d: &k%d [*k%d, *k%d]\n", wide, i, i, i - 1, i - 1);
    }
    assert_ok(ams_yaml_parse(arena, deep, "s", &root, &err));
    assert_fails(ams_yaml_parse(arena, ams_format(arena, "[%s]", deep), "s", &root, &err),
                 AMS_BAD_INPUT, "limit of 32");
    assert_fails(ams_yaml_parse(arena, wide, "s", &root, &err), AMS_BAD_INPUT, "limit of 100000");
}

TEST(typed_reads) {
    AMS_SCRATCH(arena);
    static const char *const laws[] = {"stadium", "cylinder", nullptr}, *const keys[] = {"seed"};
    const ams_node *root =
        parse(arena, "a: 1e-3\nb: 1,5\nc: 1e999\nd: Yes\ne: Cylinder\nf: stadum\ng: {sead: 1}");
    ams_error err;
    double number;
    bool flag;
    int index;
    const char *text;
    assert_ok(ams_node_number(ams_node_get(root, "a"), &number, &err));
    assert_true(number == 0.001);
    assert_fails(ams_node_number(ams_node_get(root, "b"), &number, &err), AMS_BAD_INPUT,
                 "s.yaml:2: b is '1,5', not a number; use a decimal point");
    assert_fails(ams_node_number(ams_node_get(root, "c"), &number, &err), AMS_BAD_INPUT, "large");
    assert_ok(ams_node_flag(ams_node_get(root, "d"), &flag, &err));
    assert_true(flag);
    assert_fails(ams_node_flag(ams_node_get(root, "a"), &flag, &err), AMS_BAD_INPUT, "true or");
    assert_ok(ams_node_choice(ams_node_get(root, "e"), laws, &index, &err));
    assert_int_equal(index, 1);
    assert_fails(ams_node_choice(ams_node_get(root, "f"), laws, &index, &err), AMS_BAD_INPUT,
                 "did you mean 'stadium'");
    assert_fails(ams_node_text(ams_node_get(root, "g"), &text, &err), AMS_BAD_INPUT, "g is a map");
    assert_fails(ams_node_check_keys(ams_node_get(root, "g"), keys, 1, &err), AMS_BAD_INPUT,
                 "s.yaml:7: unknown key 'sead' in g; did you mean 'seed'?");
}

TEST(assignments) {
    AMS_SCRATCH(arena);
    ams_error err;
    ams_node *root = parse(arena, "seed: 1\nmodels: [a, {name: b}]\nempty:");
    assert_ok(ams_yaml_assign(arena, root, "net.hidden=[4, 4]", &err));
    assert_ok(ams_yaml_assign(arena, root, "models.1.name=c", &err));
    assert_ok(ams_yaml_assign(arena, root, "models.0=d", &err));
    assert_ok(ams_yaml_assign(arena, root, "empty.k=a=b", &err));
    assert_tree(root, "{seed: 1, models: [d, {name: c}], empty: {k: a=b}, net: {hidden: [4, 4]}}");
    ams_node_error(ams_node_find(root, "net.hidden.0"), &err, "bad");
    assert_string_equal(err.message, "--set net.hidden=[4, 4]: bad");
    assert_fails(ams_yaml_assign(arena, root, "seed", &err), AMS_BAD_INPUT, "no '='");
    assert_fails(ams_yaml_assign(arena, root, "a..b=1", &err), AMS_BAD_INPUT, "key is empty");
    assert_fails(ams_yaml_assign(arena, root, "seed.x=1", &err), AMS_BAD_INPUT, "no key 'x'");
    assert_fails(ams_yaml_assign(arena, root, "models.2=1", &err), AMS_BAD_INPUT, "list of 2");
}

TEST(merging_leaves_both_trees_alone) {
    AMS_SCRATCH(arena);
    const char *base = "{a: {x: 1, y: 2}, b: [1, 2], c: 3}";
    const ams_node *under = parse(arena, base);
    ams_node *merged =
        ams_node_merge(arena, under, parse(arena, "{a: {y: 5}, b: [9], c: ~, d: 4}"));
    assert_tree(merged, "{a: {x: 1, y: 5}, b: [9], c: 3, d: 4}");
    ams_node_put_path(arena, merged, "a.x", nullptr);
    ams_node_put(arena, merged, "b", nullptr);
    assert_tree(merged, "{a: {y: 5}, c: 3, d: 4}");
    assert_tree(under, base);
}

TEST(emitted_text_is_block_yaml) {
    AMS_SCRATCH(arena);
    ams_node *root = parse(arena, "{a: {b: [1, 2.5]}, m: [{n: 'no'}], d: 2024-13-01, e: ''}");
    ams_node_put(arena, root, "rate", ams_node_create_number(arena, 1e-5));
    ams_node_put(arena, root, "old", ams_node_create_text(arena, "\xB5m"));
    assert_string_equal(ams_yaml_emit(arena, root),
                        "a:\n  b: [1, 2.5]\nm:\n- n: \"no\"\nd: \"2024-13-01\"\ne: \"\"\n"
                        "rate: 1.0e-05\nold: !!binary tW0=\n");
}

static ams_node *random_tree(ams_arena *arena, ams_random *random, int depth) {
    const ams_node_kind kind = ams_random_below(random, depth < 4 ? 4 : 2);
    if (kind == AMS_SCALAR)
        return ams_node_create_text(arena, random_text(arena, random));
    ams_node *node = ams_node_create(arena, kind);
    for (size_t i = kind == AMS_NULL ? 0 : ams_random_below(random, 5); i > 0; i--) {
        ams_node *item = random_tree(arena, random, depth + 1);
        if (kind == AMS_LIST)
            ams_node_append(arena, node, item);
        else
            ams_node_put(arena, node, random_text(arena, random), item);
    }
    return node;
}

TEST(any_tree_reads_back_and_survives_damage) {
    for (ams_hash seed = 0; seed < 3000; seed++) {
        AMS_SCRATCH(arena);
        ams_random random = {seed, 0};
        ams_error err;
        ams_node *tree = random_tree(arena, &random, 0);
        const char *text = ams_yaml_emit(arena, tree);
        assert_tree(tree, text);
        if (ams_yaml_parse(arena, damage(arena, &random, text), "s", &tree, &err) == AMS_OK)
            assert_tree(tree, ams_yaml_emit(arena, tree));
        else
            assert_int_equal(err.status, AMS_BAD_INPUT);
    }
}

TEST(any_number_reads_back_exactly) {
    ams_random random = {1, 0};
    for (int i = 0; i < 20000; i++) {
        AMS_SCRATCH(arena);
        ams_error err;
        const int power = i % 2 ? (int)ams_random_below(&random, 2080) - 1070 : i % 64 - 32;
        const double value = ldexp(ams_random_normal(&random), power);
        double back;
        assert_ok(ams_node_number(ams_node_create_number(arena, value), &back, &err));
        assert_true(back == value);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_know_their_place),
        cmocka_unit_test(files_read_alike_however_saved),
        cmocka_unit_test(faults_give_line_and_fix),
        cmocka_unit_test(aliases_are_copies_and_merges_yield_to_own_keys),
        cmocka_unit_test(limits_stop_nesting_and_alias_growth),
        cmocka_unit_test(typed_reads),
        cmocka_unit_test(assignments),
        cmocka_unit_test(merging_leaves_both_trees_alone),
        cmocka_unit_test(emitted_text_is_block_yaml),
        cmocka_unit_test(any_tree_reads_back_and_survives_damage),
        cmocka_unit_test(any_number_reads_back_exactly),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
