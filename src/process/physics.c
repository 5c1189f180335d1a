#include "process/physics.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "process/cards.h"

enum { MAX_BASE_DEPTH = 16 };

typedef struct {
    ams_arena *arena;
    ams_physics *physics;
    bool from_study; /* and not from a card */
    ams_error *err;
} reader;

int ams_physics_parameter(const ams_process *process, const char *name) {
    for (size_t i = 0; i < process->parameter_count; i++)
        if (strcmp(process->parameters[i].name, name) == 0)
            return (int)i;
    return -1;
}

ams_column ams_parameter_get_column(const ams_parameter *parameter) {
    const char *title = parameter->setting.title;
    return (ams_column){parameter->name,
                        title ? title : parameter->name,
                        parameter->unit,
                        parameter->setting.aliases,
                        parameter->choices            ? AMS_LABEL
                        : parameter->setting.is_count ? AMS_COUNT
                                                      : AMS_REAL,
                        .optional = title != nullptr,
                        .plausible = parameter->choices ? (ams_range){} : parameter->allowed};
}

ams_status ams_parameter_check(const ams_parameter *parameter, double value, ams_error *err) {
    if (!ams_within(value, parameter->allowed))
        return ams_fail(err, AMS_BAD_INPUT, "%s is %g; give a value from %g to %g%s%s",
                        parameter->name, value, parameter->allowed.lo, parameter->allowed.hi,
                        *parameter->unit && *parameter->unit != '1' ? " " : "",
                        *parameter->unit != '1' ? parameter->unit : "");
    return AMS_OK;
}

/* The parameters' names, after `count` others. */
static const char **with_parameters(const reader *r, const char *const *others, size_t count) {
    const ams_process *process = r->physics->process;
    const char **names = ams_new(r->arena, const char *, count + process->parameter_count);
    for (size_t i = 0; i < count + process->parameter_count; i++)
        names[i] = i < count ? others[i] : process->parameters[i - count].name;
    return names;
}

static ams_status read_value(const reader *r, const ams_node *node, size_t index) {
    const ams_parameter *parameter = &r->physics->process->parameters[index];
    double *value = &r->physics->values[index];
    ams_node named = *node; /* messages name the parameter, and not `value` */
    named.key = parameter->name;
    if (parameter->choices) {
        int choice;
        AMS_TRY(ams_node_choice(&named, parameter->choices, &choice, r->err));
        *value = choice;
        return AMS_OK;
    }
    AMS_TRY(ams_node_number(&named, value, r->err));
    if (ams_parameter_check(parameter, *value, r->err) != AMS_OK)
        return ams_node_fail(node, r->err, "%s", r->err->message);
    return AMS_OK;
}

static ams_status read_spread(const reader *r, const ams_node *map, size_t index) {
    const ams_node *sd = ams_node_get(map, "sd"), *factor = ams_node_get(map, "factor");
    const ams_node *given = factor ? factor : sd;
    ams_parameter_prior *parameter_prior = &r->physics->priors[index];
    if (!given)
        return AMS_OK;
    if (r->physics->process->parameters[index].choices)
        return ams_node_fail(given, r->err, "%s is a choice, so it has no spread; remove %s",
                             map->key, given->key);
    if (sd && factor)
        return ams_node_fail(sd, r->err, "%s has both sd and factor; keep one", map->key);
    double spread;
    AMS_TRY(ams_node_number(given, &spread, r->err));
    if (spread < (factor ? 1 : 0))
        return ams_node_fail(given, r->err, "the %s of %s is %g; give at least %d", given->key,
                             map->key, spread, factor ? 1 : 0);
    parameter_prior->logarithmic = factor && spread > 1;
    parameter_prior->spread = factor ? log(spread) : spread;
    return AMS_OK;
}

/* A study's bare value is a statement of fact, which the card's `calibrate` does not overrule. */
static ams_status read_parameter(const reader *r, const ams_node *node, size_t index) {
    static const char *const keys[] = {"value", "sd", "factor", "source", "pinned"};
    ams_parameter_prior *parameter_prior = &r->physics->priors[index];
    const bool is_map = node->kind == AMS_MAP;
    const ams_node *value = is_map ? ams_node_get(node, "value") : node;
    if (is_map)
        AMS_TRY(ams_node_check_keys(node, keys, AMS_COUNT_OF(keys), r->err));
    if (value)
        AMS_TRY(read_value(r, value, index));
    AMS_TRY(read_spread(r, node, index));
    const bool has_spread = ams_node_get(node, "sd") || ams_node_get(node, "factor");
    if (parameter_prior->spread == 0 || (r->from_study && value && !has_spread))
        parameter_prior->calibrate = false;
    parameter_prior->pinned |= r->from_study && value;
    const ams_node *pinned = ams_node_get(node, "pinned");
    return pinned ? ams_node_flag(pinned, &parameter_prior->pinned, r->err) : AMS_OK;
}

static ams_status mark_for_calibration(const reader *r, const ams_node *item) {
    const ams_process *process = r->physics->process;
    const char *name;
    AMS_TRY(ams_node_text(item, &name, r->err));
    const int index = ams_physics_parameter(process, name);
    if (index < 0)
        return ams_node_fail(item, r->err, "%s has no parameter '%.80s' to calibrate; %s",
                             process->name, name,
                             ams_suggest_name(r->arena, name, with_parameters(r, nullptr, 0),
                                              process->parameter_count));
    if (process->parameters[index].choices)
        return ams_node_fail(item, r->err, "%s is a choice, so it cannot be calibrated", name);
    ams_parameter_prior *parameter_prior = &r->physics->priors[index];
    if (parameter_prior->spread == 0)
        return ams_node_fail(item, r->err,
                             "%s has no spread, so it cannot be calibrated; give it one, as in "
                             "`%s: {value: %g, sd: ...}`, or with `factor`",
                             name, name, r->physics->values[index]);
    parameter_prior->calibrate = true;
    return AMS_OK;
}

static ams_status read_calibrate(const reader *r, const ams_node *list) {
    for (size_t i = 0; i < r->physics->process->parameter_count; i++)
        r->physics->priors[i].calibrate = false;
    if (list->kind == AMS_MAP)
        return ams_node_fail(list, r->err, "calibrate is a map; list the parameters, as in [a, b]");
    if (list->kind == AMS_SCALAR)
        return mark_for_calibration(r, list);
    for (size_t i = 0; i < list->count; i++)
        AMS_TRY(mark_for_calibration(r, list->items[i]));
    return AMS_OK;
}

/* What a card and a study have in common. */
static ams_status read_entries(const reader *r, const ams_node *map) {
    const ams_process *process = r->physics->process;
    for (size_t i = 0; i < process->parameter_count; i++) {
        const ams_node *node = ams_node_get(map, process->parameters[i].name);
        if (node)
            AMS_TRY(read_parameter(r, node, i));
    }
    const ams_node *calibrate = ams_node_get(map, "calibrate");
    const ams_node *calibrated = ams_node_get(map, "calibrated");
    if (calibrate)
        AMS_TRY(read_calibrate(r, calibrate));
    return calibrated ? ams_node_flag(calibrated, &r->physics->calibrated, r->err) : AMS_OK;
}

static ams_status check_keys(const reader *r, const ams_node *map, const char *const *own,
                             size_t count) {
    return ams_node_check_keys(map, with_parameters(r, own, count),
                               count + r->physics->process->parameter_count, r->err);
}

/* A user's card with no `base` starts from the process's default card. */
static ams_status read_card(const reader *r, const ams_node *name, const char *directory, int depth,
                            ams_card *card) {
    static const char *const keys[] = {"process", "aliases",   "qualifiers",
                                       "base",    "calibrate", "calibrated"};
    const ams_process *process = r->physics->process;
    if (depth > MAX_BASE_DEPTH)
        return ams_node_fail(name, r->err,
                             "material card '%s': the `base` chain exceeds %d levels; remove the "
                             "circular `base` reference",
                             name->text, MAX_BASE_DEPTH);
    AMS_TRY(ams_card_open(r->arena, process, name, directory, card, r->err));
    AMS_TRY(check_keys(r, card->root, keys, AMS_COUNT_OF(keys)));
    const ams_node *base = ams_node_get(card->root, "base");
    if (!base && !card->built_in && process->default_card)
        base = ams_node_create_text(r->arena, process->default_card);
    if (base)
        AMS_TRY(read_card(r, base, card->directory, depth + 1, &(ams_card){0}));
    if (card->built_in)
        r->physics->card = card->name;
    return read_entries(r, card->root);
}

static ams_status finish(ams_physics *physics, const ams_node *node, ams_error *err) {
    const ams_process *process = physics->process;
    for (size_t i = 0; i < process->parameter_count; i++) {
        const char *name = process->parameters[i].name;
        const ams_node *place = ams_node_get(node, name) ? ams_node_get(node, name) : node;
        ams_parameter_prior *parameter_prior = &physics->priors[i];
        if (isnan(physics->values[i]) &&
            (!process->parameters[i].optional || parameter_prior->calibrate))
            return ams_node_fail(place, err, "%s has no value; give it one", name);
        if (parameter_prior->calibrate && parameter_prior->logarithmic && physics->values[i] <= 0)
            return ams_node_fail(place, err,
                                 "%s is %g, which no factor can move; give `sd` in its place", name,
                                 physics->values[i]);
        if (physics->calibrated && parameter_prior->calibrate && !ams_node_get(place, "pinned"))
            parameter_prior->pinned = true; /* a fitted value outranks the card that a row names */
    }
    if (process->check_parameters && process->check_parameters(physics->values, err) != AMS_OK)
        return ams_node_fail(node, err, "%s", err->message);
    return AMS_OK;
}

ams_status ams_physics_read(ams_arena *arena, const ams_process *process, const ams_node *node,
                            const char *directory, ams_physics *physics, ams_error *err) {
    static const char *const keys[] = {"material", "label", "calibrate", "calibrated"};
    AMS_SCRATCH(scratch);
    *physics = (ams_physics){.process = process, .material = ""};
    for (size_t i = 0; i < process->parameter_count; i++)
        physics->values[i] = NAN;
    reader r = {scratch, physics, false, err};
    node = node && node->kind != AMS_NULL ? node : nullptr;
    AMS_TRY(check_keys(&r, node, keys, AMS_COUNT_OF(keys)));

    const ams_node *material = ams_node_get(node, "material"), *label = ams_node_get(node, "label");
    if (material && process->parameter_count == 0)
        return ams_node_fail(material, err, "%s has no physics, so remove material", process->name);
    if (!material && process->default_card)
        material = ams_node_create_text(scratch, process->default_card);
    ams_card card = {.name = ""};
    if (material)
        AMS_TRY(read_card(&r, material, directory, 0, &card));
    if (label)
        AMS_TRY(ams_node_text(label, &card.name, err));
    physics->material = ams_format(arena, "%s", card.name);

    r.from_study = true;
    AMS_TRY(read_entries(&r, node));
    return finish(physics, node, err);
}

/* The factor whose logarithm is exactly `spread`, if there is one, and a short one if possible. */
static double factor_of(ams_arena *arena, double spread) {
    for (int digits = 1; digits <= DBL_DECIMAL_DIG; digits++) {
        const double factor = strtod(ams_format(arena, "%.*g", digits, exp(spread)), nullptr);
        if (log(factor) == spread)
            return factor;
    }
    const double factor = exp(spread);
    return log(factor) == spread ? factor : nextafter(factor, log(factor) < spread ? INFINITY : 0);
}

static ams_node *describe_parameter(ams_arena *arena, const ams_physics *physics, size_t index) {
    const char *const *choices = physics->process->parameters[index].choices;
    const double value = physics->values[index];
    const ams_parameter_prior *parameter_prior = &physics->priors[index];
    ams_node *map = ams_node_create(arena, AMS_MAP);
    ams_node_put(arena, map, "value",
                 choices ? ams_node_create_text(arena, choices[(size_t)value])
                         : ams_node_create_number(arena, value));
    if (parameter_prior->logarithmic)
        ams_node_put(arena, map, "factor",
                     ams_node_create_number(arena, factor_of(arena, parameter_prior->spread)));
    else if (!choices)
        ams_node_put(arena, map, "sd", ams_node_create_number(arena, parameter_prior->spread));
    if (!parameter_prior->pinned)
        ams_node_put(arena, map, "pinned", ams_node_create_text(arena, "false"));
    return map;
}

ams_node *ams_physics_describe(ams_arena *arena, const ams_physics *physics) {
    const ams_process *process = physics->process;
    ams_node *map = ams_node_create(arena, AMS_MAP), *list = ams_node_create(arena, AMS_LIST);
    if (physics->card)
        ams_node_put(arena, map, "material", ams_node_create_text(arena, physics->card));
    if (physics->card && strcmp(physics->material, physics->card) != 0)
        ams_node_put(arena, map, "label", ams_node_create_text(arena, physics->material));
    ams_node_put(arena, map, "calibrated",
                 ams_node_create_text(arena, physics->calibrated ? "true" : "false"));
    ams_node_put(arena, map, "calibrate", list);
    for (size_t i = 0; i < process->parameter_count; i++) {
        const char *name = process->parameters[i].name;
        if (!isnan(physics->values[i]))
            ams_node_put(arena, map, name, describe_parameter(arena, physics, i));
        if (physics->priors[i].calibrate)
            ams_node_append(arena, list, ams_node_create_text(arena, name));
    }
    return map;
}

/* A spread is hashed in single precision, so that it survives being written as a factor. */
ams_hash ams_physics_compute_hash(const ams_physics *physics) {
    const ams_process *process = physics->process;
    ams_hash key = ams_hash_add_text(physics->calibrated, process->name);
    key = ams_hash_add_text(key, physics->card ? physics->card : "");
    key = ams_hash_add_numbers(key, physics->values, process->parameter_count);
    for (size_t i = 0; i < process->parameter_count; i++) {
        const ams_parameter_prior *parameter_prior = &physics->priors[i];
        const double parts[] = {(float)parameter_prior->spread,
                                parameter_prior->logarithmic && parameter_prior->spread > 0,
                                parameter_prior->calibrate, parameter_prior->pinned};
        key = ams_hash_add_numbers(key, parts, AMS_COUNT_OF(parts));
    }
    return key;
}
