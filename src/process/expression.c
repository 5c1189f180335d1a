#include "process/expression.h"

#include <ctype.h>
#include <muParserDLL.h>
#include <string.h>

#include "base/text.h"

/* A value that must be stored before the parser runs. */
typedef struct {
    int input;                        /* the source of the value; or negative, and then */
    const ams_expression *definition; /* the derived column that gives it */
    double *destination;
} assignment;

struct ams_expression {
    muParserHandle_t parser; /* or null, and then */
    double (*compute)(void *context, const double *setting);
    void *context;
    assignment *assignments; /* in dependency order, those of the derived columns included */
    size_t assignment_count;
};

static bool is_name_character(char character) {
    return isalnum((unsigned char)character) || character == '_' || (character & 0x80);
}

static bool contains_name(const char *text, const char *name) {
    const size_t length = strlen(name);
    for (const char *match = text; length > 0 && (match = strstr(match, name)); match++)
        if ((match == text || !is_name_character(match[-1])) && !is_name_character(match[length]) &&
            match[length + strspn(match + length, " ")] != '(')
            return true;
    return false;
}

static muParserHandle_t create_parser(ams_arena *arena) {
    muParserHandle_t parser = mupCreate(muBASETYPE_FLOAT);
    ams_arena_defer(arena, mupRelease, parser);
    char characters[256] = "";
    for (size_t code = 1, count = 0; code < sizeof characters; code++)
        if (is_name_character((char)code))
            characters[count++] = (char)code;
    mupDefineNameChars(parser, characters);
    return parser;
}

static void add_assignment(ams_arena *arena, ams_expression *expression, assignment added) {
    for (size_t i = 0; i < expression->assignment_count; i++)
        if (expression->assignments[i].destination == added.destination)
            return;
    AMS_APPEND(arena, expression->assignments, expression->assignment_count, added);
}

static void define_variable(ams_arena *arena, ams_expression *expression,
                            const ams_variable *variable) {
    double *destination = ams_new(arena, double, 1);
    mupDefineVar(expression->parser, variable->name, destination);
    if (mupError(expression->parser)) /* not an identifier, which the parse then reports */
        return;
    for (size_t i = 0; variable->definition && i < variable->definition->assignment_count; i++)
        add_assignment(arena, expression, variable->definition->assignments[i]);
    add_assignment(arena, expression,
                   (assignment){variable->input, variable->definition, destination});
}

static ams_status fail_parse(muParserHandle_t parser, const char *source, size_t start,
                             const ams_variable *variables, size_t variable_count, ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t length = strlen(source), reported = (size_t)mupGetErrorPos(parser);
    const size_t position = AMS_MIN(reported, length);
    size_t name_length = 0;
    while (is_name_character(source[position + name_length]))
        name_length++;
    const char *name = ams_format(scratch, "%.*s", (int)name_length, source + position);
    const char **names = ams_new(scratch, const char *, variable_count);
    bool is_unknown = name_length > 0 && !isdigit((unsigned char)*name);
    for (size_t i = 0; i < variable_count; i++) {
        names[i] = variables[i].name;
        is_unknown &= strcmp(names[i], name) != 0;
    }
    if (is_unknown)
        return ams_fail(err, AMS_BAD_INPUT,
                        "position %zu: '%s' is not a numeric input, an earlier derived column or a "
                        "function; %s",
                        start + position + 1, name,
                        ams_suggest_name(scratch, name, names, variable_count));
    /* muparser's own position counts from 0, and in `source` only. */
    char *message = ams_format(scratch, "%s", mupGetErrorMsg(parser));
    static const char *const suffixes[] = {" found at ", " at position", " at expression"};
    for (size_t i = 0; i < AMS_COUNT_OF(suffixes); i++)
        if (strstr(message, suffixes[i]))
            *strstr(message, suffixes[i]) = '\0';
    *message = (char)tolower((unsigned char)*message);
    return ams_fail(err, AMS_BAD_INPUT, "position %zu: %s", start + position + 1, message);
}

/* muparser accepts an assignment, and a list of results, in which "1,5" would mean 5. */
static ams_status check_operators(const char *source, size_t start, ams_error *err) {
    int depth = 0;
    for (size_t i = 0; source[i]; i++) {
        depth += (source[i] == '(') - (source[i] == ')');
        if (source[i] == ',' && depth == 0)
            return ams_fail(err, AMS_BAD_INPUT,
                            "position %zu: unexpected ','; write numbers with a decimal point",
                            start + i + 1);
        if (source[i] == '=' && source[i + 1] != '=' && (i == 0 || !strchr("<>=!", source[i - 1])))
            return ams_fail(err, AMS_BAD_INPUT,
                            "position %zu: unexpected '='; compare with ==", start + i + 1);
    }
    return AMS_OK;
}

ams_status ams_expression_compile(ams_arena *arena, const char *text, size_t start, size_t length,
                                  const ams_variable *variables, size_t variable_count,
                                  const ams_expression **expression, ams_error *err) {
    const char *source = ams_format(arena, "%.*s", (int)length, text + start);
    if (!source[strspn(source, " \t\n")])
        return ams_fail(err, AMS_BAD_INPUT, "position %zu: an expression is missing", start + 1);
    AMS_TRY(check_operators(source, start, err));
    ams_expression *compiled = ams_new(arena, ams_expression, 1);
    compiled->parser = create_parser(arena);
    for (size_t i = 0; i < variable_count; i++)
        if (contains_name(source, variables[i].name))
            define_variable(arena, compiled, &variables[i]);
    mupSetExpr(compiled->parser, source);
    bool has_failed = mupError(compiled->parser);
    if (!has_failed) {
        mupEval(compiled->parser); /* the first evaluation parses */
        has_failed = mupError(compiled->parser);
    }
    if (has_failed)
        return fail_parse(compiled->parser, source, start, variables, variable_count, err);
    *expression = compiled;
    return AMS_OK;
}

const ams_expression *ams_expression_create_native(ams_arena *arena, size_t input_count,
                                                   double (*compute)(void *context,
                                                                     const double *setting),
                                                   void *context) {
    ams_expression *native = ams_new(arena, ams_expression, 1);
    *native = (ams_expression){.compute = compute, .context = context};
    double *unread = ams_new(arena, double, input_count);
    for (size_t i = 0; i < input_count; i++)
        add_assignment(arena, native, (assignment){(int)i, nullptr, &unread[i]});
    return native;
}

static double evaluate_assigned(const ams_expression *expression, const double *setting) {
    return expression->parser ? mupEval(expression->parser)
                              : expression->compute(expression->context, setting);
}

double ams_expression_evaluate(const ams_expression *expression, const double *setting) {
    for (size_t i = 0; i < expression->assignment_count; i++) {
        const assignment *next = &expression->assignments[i];
        *next->destination =
            next->definition ? evaluate_assigned(next->definition, setting) : setting[next->input];
    }
    return evaluate_assigned(expression, setting);
}

bool ams_expression_uses_input(const ams_expression *expression, size_t input) {
    for (size_t i = 0; i < expression->assignment_count; i++)
        if (expression->assignments[i].input == (int)input)
            return true;
    return false;
}
