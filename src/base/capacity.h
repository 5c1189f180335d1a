/* The sizes beyond which input is refused at once. Each is far above real use. */
#pragma once

enum {
    AMS_MAX_FILE_BYTES = 1 << 30,
    AMS_MAX_ROWS = 10000000, /* of a CSV file or a design */
    AMS_MAX_COLUMNS = 1000,  /* of a CSV file */
    AMS_MAX_INPUTS = 200,
    AMS_MAX_OUTPUTS = 32,
    AMS_MAX_LEVELS = 256,    /* of a categorical input, other than the source */
    AMS_MAX_ROADS = 1000000, /* in one part */
    AMS_MAX_HIDDEN_LAYERS = 32,
    AMS_MAX_WEIGHTS = 10000000, /* of one network */
    AMS_MAX_MODELS = 200,
    AMS_MAX_CANDIDATES = 1000,      /* in one model's grid search */
    AMS_MAX_TASKS = 20000000,       /* in one study */
    AMS_MAX_SPLIT_CELLS = 50000000, /* splits times rows */
    AMS_MAX_YAML_DEPTH = 32,
    AMS_MAX_YAML_NODES = 100000,
};
