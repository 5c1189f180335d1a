/* Any bytes give a message or a tree, and any tree reads back from its own text. */
#include <stdint.h>

#include "../unit/io_fixture.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    AMS_SCRATCH(arena);
    ams_error err;
    ams_node *tree, *again;
    const char *text = ams_format(arena, "%.*s", (int)size, (const char *)bytes);
    (void)ams_yaml_assign(arena, ams_node_create(arena, AMS_MAP), text, &err);
    if (ams_yaml_read(arena, save_bytes(arena, bytes, size), &tree, &err) != AMS_OK)
        return 0;
    if (ams_yaml_parse(arena, ams_yaml_emit(arena, tree), "emitted", &again, &err) != AMS_OK ||
        !trees_equal(tree, again) || !trees_equal(tree, ams_node_merge(arena, tree, again)))
        abort();
    double number;
    for (size_t i = 0; i < tree->count; i++)
        (void)ams_node_number(tree->items[i], &number, &err);
    return 0;
}
