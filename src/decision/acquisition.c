/* Each sample has coordinates of its own: an objective's transformed value, oriented so that more
 * is better. The transform's slope at the best prediction turns a gain into the objective's unit.
 */
#include "decision/acquisition.h"

#include "decision/pareto.h"
#include "model/features.h"

/* The reference point lies this share of the predicted front's extent below its worst values. */
constexpr double REFERENCE_MARGIN = 0.1;

/* For a model without a distribution: the latent standard deviation, as a share of its values'. */
constexpr double NOMINAL_SD_SHARE = 0.1;

/* What one sample knows of one requirement or objective on an output. */
typedef struct {
    const double *mean, *variance, *noise_variance; /* [rows] */
    ams_range interval; /* on the transformed scale: a requirement's, or the target twice */
    const ams_transform *transform;
} sampled_quantity;

typedef struct {
    sampled_quantity objectives[AMS_MAX_OBJECTIVES], *requirements;
    ams_undominated_region region;
    double unit;                           /* of the region's volume, in the objectives' units */
    double best_gains[AMS_MAX_OBJECTIVES]; /* of the feasible prints, in those units */
} sample;

struct ams_acquisition {
    ams_arena *arena;
    const ams_optimization_problem *problem;
    ams_matrix x;
    ams_predictive *predictive;
    ams_latent_samples *latents;   /* [outputs]; empty for one that the problem does not use */
    ams_requirement *requirements; /* the uncertain ones, success included */
    size_t requirement_count;
    ams_matrix values;                         /* [objectives][rows] */
    double largest_variances[AMS_MAX_OUTPUTS]; /* latent, before any print is added */
    double *zeros;                             /* [rows] */
    sample *samples;
    size_t sample_count;
    ams_hash seed;
    ams_objective objectives[AMS_MAX_OBJECTIVES]; /* as resolve_objectives leaves them */
};

static const ams_transform IDENTITY = {.support = {-INFINITY, INFINITY}};

/* A sweep's physics is exact, but a batch still has to spread. */
static void add_nominal_distribution(ams_acquisition *a, size_t output) {
    ams_predictive *predictive = a->predictive;
    const double sd = NOMINAL_SD_SHARE * ams_matrix_stats(predictive->value, output).sd;
    const ams_features features = ams_features_create(a->arena, a->problem->schema, a->x, false);
    ams_component *component = ams_predictive_add_component(predictive, output, IDENTITY);
    component->covariance = ams_covariance_create_stationary(
        a->arena, ams_features_apply(a->arena, &features, a->x), AMS_ISA_BASELINE);
    for (size_t row = 0; row < a->x.rows; row++) {
        component->mean[row] = ams_row(predictive->value, row)[output];
        component->latent_variance[row] = sd * sd;
    }
}

static sampled_quantity get_sampled_output(ams_acquisition *a, size_t index, size_t output,
                                           ams_range interval) {
    ams_latent_samples *latent = &a->latents[output];
    if (!latent->arena)
        *latent =
            ams_latent_samples_create(a->arena, a->predictive, output, a->sample_count, a->seed);
    const ams_component *component = latent->components[index];
    const ams_transform *transform = &component->transform;
    return (sampled_quantity){
        ams_row(latent->mean, index),
        component->latent_variance,
        component->noise_variance,
        {ams_transform_apply(transform, interval.lo), ams_transform_apply(transform, interval.hi)},
        transform};
}

/* A classifier's print is 1 where its latent value plus unit noise is positive. */
static sampled_quantity get_sampled_requirement(ams_acquisition *a, size_t index,
                                                const ams_requirement *requirement) {
    const ams_output *output = &a->problem->schema->outputs[requirement->quantity.index];
    const ams_range asked = requirement->interval;
    const ams_range interval =
        output->is_binary ? (ams_range){ams_within(0, asked) ? -INFINITY : 0.5,
                                        ams_within(1, asked) ? INFINITY : 0.5}
                          : (ams_range){asked.lo > output->bounds.lo ? asked.lo : -INFINITY,
                                        asked.hi < output->bounds.hi ? asked.hi : INFINITY};
    sampled_quantity sampled = get_sampled_output(a, index, requirement->quantity.index, interval);
    if (output->is_binary && sampled.transform->link)
        sampled.noise_variance = nullptr;
    return sampled;
}

/* The coordinate of a value that is already transformed. */
static double orient(const ams_objective *objective, const sampled_quantity *sampled,
                     double transformed) {
    return objective->sign ? objective->sign * transformed
                           : -fabs(transformed - sampled->interval.lo);
}

/* The value of an objective that has this gain; for a target, the one above it. */
static double invert_gain(const ams_objective *objective, double gain) {
    return objective->sign ? objective->sign * gain : objective->target - gain;
}

/* `gains` is each objective's range from the reference point to the best prediction. */
static void start_sample(ams_acquisition *a, size_t index, const ams_range *gains) {
    const ams_optimization_problem *problem = a->problem;
    sample *s = &a->samples[index];
    struct ams_box *box = ams_new(a->arena, struct ams_box, 1);
    *s = (sample){.requirements = ams_new(a->arena, sampled_quantity, a->requirement_count),
                  .region = {box, 1, problem->objective_count},
                  .unit = 1};
    for (size_t r = 0; r < a->requirement_count; r++)
        s->requirements[r] = get_sampled_requirement(a, index, &a->requirements[r]);
    for (size_t j = 0; j < problem->objective_count; j++) {
        const ams_objective *objective = &a->objectives[j];
        const ams_range target = {objective->target, objective->target};
        const bool is_output = objective->quantity.kind == AMS_AN_OUTPUT;
        const ams_range bounds = is_output
                                     ? problem->schema->outputs[objective->quantity.index].bounds
                                     : IDENTITY.support;
        const sampled_quantity *own = &s->objectives[j];
        s->objectives[j] =
            is_output
                ? get_sampled_output(a, index, objective->quantity.index, target)
                : (sampled_quantity){ams_row(a->values, j), a->zeros, a->zeros, target, &IDENTITY};
        const double best =
            ams_transform_apply(own->transform, invert_gain(objective, gains[j].hi));
        const double slope = ams_transform_compute_inverse_slope(own->transform, best);
        box->lo[j] =
            orient(objective, own,
                   ams_transform_apply(own->transform, invert_gain(objective, gains[j].lo)));
        if (!isfinite(box->lo[j])) /* the reference lies beyond the transform's support */
            box->lo[j] = isfinite(best) ? orient(objective, own, best) - 10 : -10;
        box->hi[j] = objective->sign
                         ? orient(objective, own,
                                  ams_transform_apply(own->transform,
                                                      objective->sign > 0 ? bounds.hi : bounds.lo))
                         : 0;
        s->unit *= slope > 0 && isfinite(slope) ? slope : 0;
        s->best_gains[j] = ams_objective_compute_gain(&problem->objectives[j],
                                                      invert_gain(objective, gains[j].lo));
    }
}

/* One objective's reference is its worst prediction; several take theirs from the predicted front.
 */
static void find_reference(const ams_acquisition *a, const bool *is_eligible, ams_range *ranges) {
    AMS_SCRATCH(scratch);
    const ams_optimization_problem *problem = a->problem;
    const ams_matrix gains = ams_matrix_missing(scratch, a->x.rows, problem->objective_count);
    for (size_t j = 0; j < gains.cols; j++)
        for (size_t row = 0; row < gains.rows; row++) {
            const ams_objective *objective = &a->objectives[j];
            const double value = ams_row(a->values, j)[row] =
                ams_quantity_get_value(problem->schema, &objective->quantity, ams_row(a->x, row),
                                       ams_row(a->predictive->value, row));
            ams_row(gains, row)[j] =
                is_eligible[row] ? ams_objective_compute_gain(objective, value) : NAN;
        }
    const ams_counts front = ams_pareto_find_front(scratch, gains);
    const bool by_front = gains.cols > 1 && a->requirement_count == 0;
    for (size_t j = 0; j < gains.cols; j++) {
        const ams_range all = ams_matrix_stats(gains, j).range;
        const ams_range own =
            ams_matrix_stats(ams_matrix_take(scratch, gains, front.items, front.count), j).range;
        const double extent =
            by_front ? fmax(own.hi - own.lo, REFERENCE_MARGIN * (all.hi - all.lo)) : 0;
        ranges[j] =
            (ams_range){by_front ? own.hi - (1 + REFERENCE_MARGIN) * extent : all.lo, all.hi};
    }
}

/* A target at or beyond the end of a logarithm's support is a direction. */
static void resolve_objectives(ams_acquisition *a) {
    for (size_t j = 0; j < a->problem->objective_count; j++) {
        ams_objective *objective = &a->objectives[j];
        *objective = a->problem->objectives[j];
        if (objective->quantity.kind != AMS_AN_OUTPUT)
            continue;
        const ams_mixture *mixture = &a->predictive->mixtures[objective->quantity.index];
        for (size_t k = 0; objective->sign == 0 && k < mixture->component_count; k++) {
            const ams_range support = mixture->components[k].transform.support;
            objective->sign = (objective->target >= support.hi) - (objective->target <= support.lo);
        }
    }
}

ams_acquisition *ams_acquisition_create(ams_arena *arena, const ams_optimization_problem *problem,
                                        ams_matrix x, ams_predictive *predictive,
                                        const bool *is_eligible, size_t sample_count,
                                        ams_hash seed) {
    const ams_schema *schema = problem->schema;
    ams_acquisition *a = ams_new(arena, ams_acquisition, 1);
    *a = (ams_acquisition){arena,
                           problem,
                           x,
                           predictive,
                           ams_new(arena, ams_latent_samples, schema->output_count),
                           .values = ams_matrix_zeros(arena, problem->objective_count, x.rows),
                           .zeros = ams_new(arena, double, x.rows),
                           ams_new(arena, sample, sample_count),
                           sample_count,
                           seed};
    for (size_t output = 0; output < schema->output_count; output++) {
        if (predictive->mixtures[output].component_count == 0)
            add_nominal_distribution(a, output);
        const ams_matrix variances = {predictive->mixtures[output].components->latent_variance,
                                      x.rows, 1};
        a->largest_variances[output] = ams_matrix_stats(variances, 0).range.hi;
    }
    for (size_t r = 0; r < problem->requirement_count; r++)
        if (ams_requirement_is_uncertain(schema, &problem->requirements[r]))
            AMS_APPEND(arena, a->requirements, a->requirement_count, problem->requirements[r]);
    if (schema->success != AMS_NONE)
        AMS_APPEND(arena, a->requirements, a->requirement_count,
                   (ams_requirement){{AMS_AN_OUTPUT, .index = (size_t)schema->success},
                                     .interval = {1, 1}});
    ams_range gains[AMS_MAX_OBJECTIVES];
    resolve_objectives(a);
    find_reference(a, is_eligible, gains);
    for (size_t index = 0; index < sample_count; index++)
        start_sample(a, index, gains);
    return a;
}

static double compute_feasibility(const ams_acquisition *a, const sample *s, size_t row) {
    double probability = 1;
    for (const sampled_quantity *own = s->requirements;
         own < s->requirements + a->requirement_count; own++) {
        const double sd =
            sqrt(own->variance[row] + (own->noise_variance ? own->noise_variance[row] : 1)) +
            1e-300;
        const double lo = (own->interval.lo - own->mean[row]) / sd,
                     hi = (own->interval.hi - own->mean[row]) / sd;
        probability *= lo > 0 ? ams_normal_cdf(-lo) - ams_normal_cdf(-hi)
                              : ams_normal_cdf(hi) - ams_normal_cdf(lo);
    }
    return probability;
}

void ams_acquisition_add_print(ams_acquisition *a, size_t row, bool is_measured) {
    const ams_optimization_problem *problem = a->problem;
    for (size_t output = 0; output < a->predictive->output_count; output++) {
        if (a->latents[output].arena)
            ams_latent_samples_draw(&a->latents[output], row);
        if (!is_measured)
            ams_predictive_condition(a->predictive, row, output, NAN);
    }
    const size_t checked_count =
        a->requirement_count - (is_measured && problem->schema->success != AMS_NONE);
    for (sample *s = a->samples; s < a->samples + a->sample_count; s++) {
        bool is_feasible = true;
        double point[AMS_MAX_OBJECTIVES];
        for (size_t r = 0; r < checked_count; r++)
            is_feasible &= ams_within(s->requirements[r].mean[row], s->requirements[r].interval);
        for (size_t j = 0; is_feasible && j < problem->objective_count; j++) {
            const sampled_quantity *own = &s->objectives[j];
            const ams_objective *objective = &a->objectives[j];
            double value = ams_transform_invert(own->transform, own->mean[row]);
            if (objective->quantity.kind == AMS_AN_OUTPUT)
                value =
                    ams_clamp(value, problem->schema->outputs[objective->quantity.index].bounds);
            point[j] = orient(objective, own, own->mean[row]);
            s->best_gains[j] =
                fmax(s->best_gains[j], ams_objective_compute_gain(&problem->objectives[j], value));
        }
        if (is_feasible && problem->objective_count > 0)
            ams_undominated_region_add_point(a->arena, &s->region, point);
    }
}

/* E max(0, N(lead, sd²)). The far tail follows its asymptotic series, which keeps losers in order.
 */
static double compute_expected_excess(double lead, double sd) {
    if (!(sd > 0) || isinf(lead) || lead > 6 * sd)
        return lead > 0 ? lead : 0;
    const double z = lead / sd;
    return z < -30 ? 0
                   : sd * ams_normal_pdf(z) * (z < -4 ? 1 / (z * z + 3) : 1) +
                         (z < -4 ? 0 : lead * ams_normal_cdf(z));
}

/* The expected length by which a coordinate exceeds `threshold`. */
static double compute_coordinate_excess(const ams_objective *objective, const sampled_quantity *own,
                                        size_t row, double sd, double threshold) {
    if (objective->sign)
        return compute_expected_excess(objective->sign * own->mean[row] - threshold, sd);
    /* A triangle about the target, as the second difference of ramps. */
    const double offset = -fabs(own->mean[row] - own->interval.lo);
    return compute_expected_excess(offset - threshold, sd) -
           2 * compute_expected_excess(offset, sd) +
           compute_expected_excess(offset + threshold, sd);
}

double ams_acquisition_compute_improvement(const ams_acquisition *a, size_t row) {
    const ams_optimization_problem *problem = a->problem;
    double sum = 0;
    for (const sample *s = a->samples; s < a->samples + a->sample_count; s++) {
        double sds[AMS_MAX_OBJECTIVES], volume = 0;
        for (size_t j = 0; j < problem->objective_count; j++)
            sds[j] = sqrt(s->objectives[j].variance[row]);
        for (const struct ams_box *box = s->region.boxes;
             box != s->region.boxes + s->region.box_count; box++) {
            double product = 1;
            for (size_t j = 0; j < problem->objective_count && product > 0; j++)
                product *= compute_coordinate_excess(&a->objectives[j], &s->objectives[j], row,
                                                     sds[j], box->lo[j]) -
                           compute_coordinate_excess(&a->objectives[j], &s->objectives[j], row,
                                                     sds[j], box->hi[j]);
            volume += fmax(product, 0);
        }
        if (volume > 0)
            sum += fmax(s->unit * volume * compute_feasibility(a, s, row), 0);
    }
    return sum / (double)a->sample_count;
}

double ams_acquisition_compute_information(const ams_acquisition *a, size_t row) {
    double information = 0, feasibility = 0;
    for (size_t output = 0; output < a->predictive->output_count; output++) {
        const ams_mixture *mixture = &a->predictive->mixtures[output];
        for (const ams_component *own = mixture->components;
             own < mixture->components + mixture->component_count; own++) {
            /* Without noise, as for a classifier or a simulation, the latent variance itself ranks.
             */
            const double noise = own->noise_variance[row] > 0 ? own->noise_variance[row]
                                                              : a->largest_variances[output];
            if (own->weight[row] > 0 && own->latent_variance[row] > 0)
                information += own->weight[row] * log1p(own->latent_variance[row] / noise) / 2;
        }
    }
    for (const sample *s = a->samples; s < a->samples + a->sample_count; s++)
        feasibility += fmax(compute_feasibility(a, s, row), 0) / (double)a->sample_count;
    return information * feasibility;
}

double ams_acquisition_compute_expected_best(const ams_acquisition *a, size_t objective) {
    double sum = 0;
    for (const sample *s = a->samples; s < a->samples + a->sample_count; s++)
        sum += s->best_gains[objective];
    return sum / (double)a->sample_count;
}
