/* What the YAML files share beyond the public header. */
#pragma once

#include "io/yaml/yaml.h"

/* Like ams_node_get, but it also finds a key that holds AMS_NULL. */
ams_node *ams_node_entry(const ams_node *map, const char *key);

/* The plain scalars that YAML reads as null, joined by '|'. */
#define AMS_NULL_WORDS "|~|null"

/* Marks a scalar in base 64: text that is not UTF-8. */
#define AMS_BINARY_TAG "tag:yaml.org,2002:binary"
