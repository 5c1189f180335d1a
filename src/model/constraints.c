#include "model/constraints.h"

#include <math.h>
#include <string.h>

typedef struct {
    ams_arena *arena;
    const ams_model_config *config;
    ams_numbers weights;
    ams_matrix x; /* in the constraints' order */
    size_t *family_sizes, families;
    ams_constraints constraints;
} builder;

/* As much of a key as a double holds, so that ams_argsort can bring equal keys together. */
static double sortable(ams_hash hash) {
    return (double)(hash >> 11);
}

static void add(builder *b, size_t weight, ams_penalty penalty) {
    penalty.weight = weight < b->weights.count ? b->weights.items[weight] : 0;
    AMS_APPEND(b->arena, b->constraints.penalties, b->constraints.count, penalty);
}

/* Names each row's family by its first row, so that arranging them disturbs the order least. */
static double *first_of_family(ams_arena *arena, const ams_process *process, ams_matrix x) {
    double *hashes = ams_new(arena, double, x.rows), *first = ams_new(arena, double, x.rows);
    for (size_t i = 0; process->family && i < x.rows; i++)
        hashes[i] = sortable(process->family(ams_row(x, i)));
    const size_t *order = ams_argsort(arena, hashes, x.rows);
    for (size_t i = 0; i < x.rows; i++) {
        const bool starts = i == 0 || hashes[order[i]] != hashes[order[i - 1]];
        first[order[i]] = starts ? (double)order[i] : first[order[i - 1]];
    }
    return first;
}

static void arrange_by_family(builder *b, ams_matrix x) {
    const double *family = first_of_family(b->arena, b->config->schema->process, x);
    size_t *order = ams_argsort(b->arena, family, x.rows);
    b->family_sizes = ams_new(b->arena, size_t, x.rows);
    for (size_t i = 0; i < x.rows; i++) {
        b->families += i == 0 || family[order[i]] != family[order[i - 1]];
        b->family_sizes[b->families - 1]++;
    }
    b->constraints.order = order;
    b->x = ams_matrix_take(b->arena, x, order, x.rows);
}

static ams_range bounds_at(const ams_model_config *config, ams_workspace *workspace,
                           const ams_output *output, const double *setting) {
    const ams_process *process = config->schema->process;
    if (!process->penalty_bounds || output->response == AMS_NONE)
        return output->bounds;
    double values[AMS_MAX_PARAMETERS];
    ams_simulator_values(workspace->simulator, &config->physics, setting, values);
    const ams_range physical = process->penalty_bounds(setting, values, (size_t)output->response);
    return (ams_range){fmax(physical.lo, output->bounds.lo), fmin(physical.hi, output->bounds.hi)};
}

static void add_bounds(builder *b, ams_workspace *workspace, size_t output) {
    double *lo = ams_new(b->arena, double, b->x.rows), *hi = ams_new(b->arena, double, b->x.rows);
    bool has_lo = false, has_hi = false;
    for (size_t i = 0; i < b->x.rows; i++) {
        const ams_range bounds =
            bounds_at(b->config, workspace, &b->config->schema->outputs[output], ams_row(b->x, i));
        lo[i] = bounds.lo;
        hi[i] = bounds.hi;
        has_lo |= isfinite(bounds.lo);
        has_hi |= isfinite(bounds.hi);
    }
    if (has_lo)
        add(b, output == 0 ? AMS_WEIGHT_FIRST_LOWER : AMS_WEIGHT_OTHER_LOWER,
            (ams_penalty){.kind = AMS_PENALTY_LOWER, .output = output, .limits = lo});
    if (has_hi)
        add(b, output == 0 ? AMS_WEIGHT_FIRST_UPPER : AMS_WEIGHT_OTHER_UPPER,
            (ams_penalty){.kind = AMS_PENALTY_UPPER, .output = output, .limits = hi});
}

static void add_order(builder *b, ams_trend trend) {
    add(b, AMS_WEIGHT_ORDER,
        (ams_penalty){.kind = AMS_PENALTY_ORDER,
                      .output = trend.output,
                      .sign = trend.sign,
                      .by = trend.driver,
                      .family_sizes = b->family_sizes,
                      .families = b->families});
}

static void add_process_order(builder *b) {
    const ams_schema *schema = b->config->schema;
    int rising = AMS_NONE, falling = AMS_NONE;
    for (size_t i = 0; i < schema->output_count; i++)
        if (schema->outputs[i].response == (int)schema->process->rising)
            rising = (int)i;
        else if (schema->outputs[i].response == (int)schema->process->falling)
            falling = (int)i;
    if (rising != AMS_NONE && falling != AMS_NONE)
        add_order(b, (ams_trend){.output = (size_t)falling, .driver = (size_t)rising, .sign = -1});
}

/* Simulator columns follow from the setting, so they are no part of it. */
static double rest_of_setting(const ams_schema *schema, const double *setting, size_t except) {
    ams_hash hash = 0;
    for (size_t i = 0; i < schema->input_count; i++)
        if (i != except && schema->inputs[i].simulates == AMS_NONE)
            hash = ams_hash_add_numbers(hash, &setting[i], 1);
    return sortable(hash);
}

/* Pairs each setting with the next one up that differs in the driver alone. */
static void add_pairs(builder *b, ams_trend trend) {
    AMS_SCRATCH(scratch);
    const size_t rows = b->x.rows;
    double *driver = ams_new(scratch, double, rows), *rest = ams_new(scratch, double, rows);
    for (size_t i = 0; i < rows; i++)
        driver[i] = ams_row(b->x, i)[trend.driver];
    const size_t *by_driver = ams_argsort(scratch, driver, rows);
    for (size_t i = 0; i < rows; i++)
        rest[i] = rest_of_setting(b->config->schema, ams_row(b->x, by_driver[i]), trend.driver);
    const size_t *by_rest = ams_argsort(scratch, rest, rows);

    ams_pair *pairs = ams_new(b->arena, ams_pair, rows);
    size_t count = 0;
    for (size_t i = 1; i < rows; i++) {
        const ams_pair pair = {by_driver[by_rest[i - 1]], by_driver[by_rest[i]]};
        if (rest[by_rest[i - 1]] == rest[by_rest[i]] && driver[pair.first] < driver[pair.second])
            pairs[count++] = pair;
    }
    if (count > 0)
        add(b, AMS_WEIGHT_ORDER,
            (ams_penalty){.kind = AMS_PENALTY_PAIRS,
                          .output = trend.output,
                          .sign = trend.sign,
                          .pairs = pairs,
                          .pair_count = count});
}

ams_constraints ams_constraints_at(ams_arena *arena, const ams_model_config *config,
                                   ams_workspace *workspace, ams_numbers weights, ams_matrix x) {
    const ams_schema *schema = config->schema;
    builder b = {.arena = arena, .config = config, .weights = weights};
    arrange_by_family(&b, x);
    for (size_t i = 0; i < schema->output_count; i++)
        add_bounds(&b, workspace, i);
    add_process_order(&b);
    for (size_t i = 0; i < schema->trend_count; i++)
        (schema->trends[i].driver_is_input ? add_pairs : add_order)(&b, schema->trends[i]);
    return b.constraints;
}

static const size_t *input_drivers(ams_arena *arena, const ams_schema *schema, size_t *count) {
    size_t *drivers = nullptr;
    *count = 0;
    for (size_t i = 0; i < schema->trend_count; i++)
        if (schema->trends[i].driver_is_input)
            AMS_APPEND(arena, drivers, *count, schema->trends[i].driver);
    return drivers;
}

static ams_matrix repeat_rows(ams_arena *arena, ams_matrix x, size_t times) {
    const ams_matrix copies = ams_matrix_zeros(arena, times * x.rows, x.cols);
    for (size_t i = 0; i < times; i++)
        memcpy(ams_row(copies, i * x.rows), x.at, x.rows * x.cols * sizeof *x.at);
    return copies;
}

ams_matrix ams_constraints_points(ams_arena *arena, const ams_schema *schema, ams_matrix design) {
    size_t count;
    const size_t *drivers = input_drivers(arena, schema, &count);
    if (count == 0)
        return design;
    /* A twin borrows one driver from the next point, which keeps it whole and within range. */
    const ams_matrix points = repeat_rows(arena, design, 2);
    for (size_t i = 0; i < design.rows; i++) {
        const size_t driver = drivers[i % count];
        ams_row(points, design.rows + i)[driver] = ams_row(design, (i + 1) % design.rows)[driver];
    }
    return points;
}

ams_matrix ams_constraints_probes(ams_arena *arena, const ams_schema *schema, ams_matrix x,
                                  ams_matrix donors) {
    size_t count;
    const size_t *drivers = input_drivers(arena, schema, &count);
    if (count == 0 || donors.rows == 0)
        return x;
    const ams_matrix probes = repeat_rows(arena, x, 1 + count);
    for (size_t d = 0, twin = x.rows; d < count; d++)
        for (size_t i = 0; i < x.rows; i++, twin++)
            ams_row(probes, twin)[drivers[d]] = ams_row(donors, twin % donors.rows)[drivers[d]];
    /* No twin was simulated, so the model fills these columns in for all rows alike. */
    for (size_t input = 0; input < x.cols; input++)
        for (size_t i = 0; schema->inputs[input].simulates != AMS_NONE && i < probes.rows; i++)
            ams_row(probes, i)[input] = NAN;
    return probes;
}

double ams_inconsistency(const ams_model_config *config, ams_workspace *workspace, ams_matrix x,
                         ams_matrix y) {
    AMS_SCRATCH(scratch);
    const ams_constraints constraints =
        ams_constraints_at(scratch, config, workspace, (ams_numbers){}, x);
    const ams_matrix arranged = ams_matrix_take(scratch, y, constraints.order, y.rows);
    double sum = 0;
    for (size_t i = 0; i < constraints.count; i++)
        sum += ams_penalty_value(&constraints.penalties[i], arranged);
    return sum;
}
