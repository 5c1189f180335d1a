/* A process's parameter values and priors: a material card with the study's overrides. */
#pragma once

#include "io/yaml/yaml.h"
#include "process/process.h"

typedef struct {
    double spread;    /* one sigma, in the parameter's unit or of its logarithm; 0 if exact */
    bool logarithmic; /* the card gave `factor`, and not `sd` */
    bool calibrate;
    bool pinned; /* holds for every row, even one whose `material` names another card */
} ams_parameter_prior;

/* A plain value: copy it to try other parameters. */
typedef struct {
    const ams_process *process;
    const char *material;              /* for people: a built-in card's name, or a card's path */
    const char *card;                  /* the built-in card that the values rest on, or null */
    bool calibrated;                   /* the values come from a fit to measurements */
    double values[AMS_MAX_PARAMETERS]; /* the priors' centres */
    ams_parameter_prior priors[AMS_MAX_PARAMETERS];
} ams_physics;

/* Reads a study's `physics` map, which may be null. Its keys are `material` (a card's name, or a
 * path relative to `directory`), `calibrate` (a list of parameters), `calibrated`, and any
 * parameter: a value, or a map of `value` with `sd` or `factor`, and `source`. A card has the same
 * keys, with `process`, `aliases` and `base` (a card to start from) in place of `material`. */
ams_status ams_physics_read(ams_arena *arena, const ams_process *process, const ams_node *node,
                            const char *directory, ams_physics *physics, ams_error *err);

/* A map that spells everything out: it reads back to the same physics without any card's file.
 * It uses two more keys: `label`, which names a user's card, and `pinned` in a parameter's map. */
ams_node *ams_physics_describe(ams_arena *arena, const ams_physics *physics);

/* Returns the static name of the built-in card that a material label spells, or null. It may read
 * every card, so call it once for each distinct label. */
const char *ams_physics_card_for(const ams_process *process, const char *label);

/* Fails unless `value` is one that the parameter may take. */
ams_status ams_parameter_check(const ams_parameter *parameter, double value, ams_error *err);

/* An index, or -1. */
int ams_physics_parameter(const ams_process *process, const char *name);

ams_hash ams_physics_compute_hash(const ams_physics *physics);
