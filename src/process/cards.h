/* Finds material cards, built in or in files, and parses them. physics.c gives them meaning. */
#pragma once

#include "process/physics.h"

typedef struct {
    const char *name; /* a built-in card's, or the path as the user wrote it */
    const ams_node *root;
    bool built_in;
    const char *directory; /* that its `base` is relative to */
} ams_card;

/* Every built-in card of a process. */
ams_card *ams_cards_built_in(ams_arena *arena, const ams_process *process, size_t *count);

/* The card that the scalar `name` gives by name, alias or path. */
ams_status ams_card_open(ams_arena *arena, const ams_process *process, const ams_node *name,
                         const char *directory, ams_card *card, ams_error *err);
