/* Metropolis sampling of hypotheses: the kernel's scales, which inputs matter and how, whether the
 * noise changes along an input, and the output's transform.
 *
 * On a few rows the most probable scales are overconfident, and give idle inputs small effects that
 * a search then exploits. So each input is idle, linear or curved, with spike-and-slab priors. */
#include <string.h>

#include "base/cancellation.h"
#include "learners/gp/hypothesis.h"
#include "numerics/gp_covariance.h"

typedef enum : unsigned char { IDLE, LINEAR, CURVED, EFFECT_COUNT } input_effect;
static const double EFFECT_PROBABILITIES[EFFECT_COUNT] = {0.35, 0.08, 0.57};
constexpr double SURFACE_PROBABILITY = 0.6;
constexpr double TREND_PROBABILITY = 0.6;
constexpr double UNEVEN_NOISE_PROBABILITY = 0.3; /* for one input, and shared among several */
constexpr double NOISE_SLOPE_SD = 2;
constexpr double PRIOR_FREEDOM = 8;

/* Firmer than the kernel's own: a few rows can always be interpolated without noise, and a search
 * would then trust every wiggle. */
constexpr ams_gp_prior NOISE_PRIOR = {0.4, 1.8};

/* Lengths and amplitudes that remove an input or a term. */
constexpr double INFINITE_LENGTH = 1e8;
constexpr double ZERO_AMPLITUDE = 1e-10;

constexpr size_t STEPS_PER_MOVE = 2; /* between samples */
constexpr size_t MAX_STEPS_PER_SAMPLE = 120;
constexpr size_t BURN_IN_SAMPLES = 3;

/* `scales` also holds those that are switched off, which follow their priors. */
typedef struct {
    double *scales, *noise_slopes;
    input_effect *effects; /* [numbers] */
    bool has_surface, has_trend;
    size_t scaling;
    double log_likelihood;
} chain_state;

typedef enum : unsigned char { SCALE, EFFECT, SURFACE, TREND, NOISE_SLOPE, SCALING } move_kind;

typedef struct {
    move_kind kind;
    size_t index;
    ams_gp_prior prior; /* of a scale */
} move;

typedef struct {
    const ams_gp_sampler *sampler;
    const ams_gp_kernel *kernel;
    size_t number_count, scale_count;
    ams_gp_scaling scalings[AMS_GP_MAX_TRANSFORMS + 1];
    size_t scaling_count;
    move *moves;
    size_t move_count, next_move;
    chain_state current, proposed;
    ams_random random;

    /* The workspace of one likelihood. */
    ams_gp_points points;
    ams_matrix factor;
    double *active_scales, *previous_scales, *noise, *weights;
} chain;

/* Every surface shares the first one's lengths. */
static void expand_scales(const chain *c, const chain_state *state, double *scales) {
    memcpy(scales, state->scales, c->scale_count * sizeof *scales);
    if (c->number_count == 0)
        return;
    const double *lengths = state->scales + ams_gp_scale_index(c->kernel, AMS_GP_SURFACE_TERM) + 1;
    for (size_t t = 0; t < c->kernel->term_count; t++) {
        const ams_gp_shape shape = c->kernel->terms[t].shape;
        double *own = scales + ams_gp_scale_index(c->kernel, t);
        if (shape == AMS_GP_CONSTANT)
            continue;
        if (!(shape == AMS_GP_LINEAR ? state->has_trend
                                     : state->has_surface || t != AMS_GP_SURFACE_TERM))
            own[0] = ZERO_AMPLITUDE;
        for (size_t i = 0; i < c->number_count; i++)
            own[1 + i] = state->effects[i] < (shape == AMS_GP_LINEAR ? LINEAR : CURVED) ||
                                 own[0] == ZERO_AMPLITUDE
                             ? INFINITE_LENGTH
                         : shape == AMS_GP_LINEAR ? 1
                                                  : lengths[i];
    }
}

static double compute_log_likelihood(chain *c, const chain_state *state) {
    const ams_gp_rows rows = c->sampler->rows;
    const ams_gp_scaling *scaling = &c->scalings[state->scaling];
    for (size_t i = 0; i < rows.x.rows; i++)
        c->noise[i] = c->sampler->fixed_noise
                          ? c->sampler->fixed_noise[i]
                          : ams_gp_compute_noise_multiplier(rows.layout, state->noise_slopes,
                                                            ams_row(rows.x, i));
    ams_gp_points_place(&c->points, rows.x, c->active_scales);
    return scaling->log_jacobian +
           ams_gp_solve(&c->points, (ams_gp_data){rows.x, scaling->standardised, c->noise},
                        c->active_scales[c->scale_count - 1], c->factor, c->weights);
}

/* Student's t on the logarithm: firm on a few rows, and yet no bar to what many rows show. */
static double compute_log_prior(ams_gp_prior prior, double scale) {
    return -(PRIOR_FREEDOM + 1) / 2 *
           log1p(pow(log(scale / prior.median) / log(prior.factor), 2) / PRIOR_FREEDOM);
}

/* A switch is always proposed to change, so the ratio of its priors enters. */
static double flip(bool *flag, double probability) {
    *flag = !*flag;
    return (*flag ? 1 : -1) * log(probability / (1 - probability));
}

static double propose_noise_slope(chain *c, double *slope) {
    const double previous = *slope;
    if (previous != 0 && ams_random_uniform(&c->random) < 0.7) {
        *slope += 4 / sqrt((double)c->sampler->rows.x.rows) * ams_random_normal(&c->random);
        return (previous * previous - *slope * *slope) / (2 * NOISE_SLOPE_SD * NOISE_SLOPE_SD);
    }
    /* A new slope comes from its prior, and 3 in 10 of the moves on a slope propose to remove it.
     */
    bool is_uneven = previous != 0;
    const double log_ratio =
        flip(&is_uneven, UNEVEN_NOISE_PROBABILITY / (double)(c->number_count + 1));
    *slope = is_uneven ? NOISE_SLOPE_SD * ams_random_normal(&c->random) : 0;
    return log_ratio + (is_uneven ? 1 : -1) * log(0.3);
}

/* Changes `c->proposed`, and returns the logarithm of its prior and proposal ratios. */
static double propose(chain *c, move m) {
    chain_state *state = &c->proposed;
    switch (m.kind) {
    case SCALE: {
        const double previous = state->scales[m.index];
        const double width = exp(ams_random_uniform(&c->random) * 2 - 1.5); /* 0.2 to 1.6 */
        state->scales[m.index] *= exp(width * ams_random_normal(&c->random));
        return compute_log_prior(m.prior, state->scales[m.index]) -
               compute_log_prior(m.prior, previous);
    }
    case EFFECT: {
        const input_effect previous = state->effects[m.index];
        state->effects[m.index] = (previous + 1 + ams_random_below(&c->random, 2)) % EFFECT_COUNT;
        return log(EFFECT_PROBABILITIES[state->effects[m.index]] / EFFECT_PROBABILITIES[previous]);
    }
    case SURFACE:
        return flip(&state->has_surface, SURFACE_PROBABILITY);
    case TREND:
        return flip(&state->has_trend, TREND_PROBABILITY);
    case NOISE_SLOPE:
        return propose_noise_slope(c, &state->noise_slopes[m.index]);
    case SCALING:
        state->scaling = (state->scaling + 1 + ams_random_below(&c->random, c->scaling_count - 1)) %
                         c->scaling_count;
        return 0;
    }
    unreachable();
}

static void copy_state(const chain *c, const chain_state *from, chain_state *to) {
    memcpy(to->scales, from->scales, c->scale_count * sizeof *to->scales);
    memcpy(to->noise_slopes, from->noise_slopes, c->number_count * sizeof *to->noise_slopes);
    memcpy(to->effects, from->effects, c->number_count * sizeof *to->effects);
    *to = (chain_state){to->scales,      to->noise_slopes, to->effects,         from->has_surface,
                        from->has_trend, from->scaling,    from->log_likelihood};
}

static void take_step(chain *c) {
    const move m = c->moves[c->next_move++ % c->move_count];
    copy_state(c, &c->current, &c->proposed);
    const double log_ratio = propose(c, m);
    expand_scales(c, &c->current, c->previous_scales);
    expand_scales(c, &c->proposed, c->active_scales);
    if (m.kind >= NOISE_SLOPE ||
        memcmp(c->previous_scales, c->active_scales, c->scale_count * sizeof(double)) != 0)
        c->proposed.log_likelihood = compute_log_likelihood(c, &c->proposed);
    if (log(ams_random_uniform(&c->random)) <
        log_ratio + c->proposed.log_likelihood - c->current.log_likelihood)
        copy_state(c, &c->proposed, &c->current);
}

static void add_move(ams_arena *arena, chain *c, move m) {
    if (m.kind != SCALE || m.prior.factor > 1)
        AMS_APPEND(arena, c->moves, c->move_count, m);
}

static ams_gp_prior get_noise_prior(const chain *c) {
    return c->sampler->fixed_noise ? c->kernel->noise : NOISE_PRIOR;
}

static void add_noise_moves(ams_arena *arena, chain *c) {
    add_move(arena, c, (move){SCALE, c->scale_count - 1, get_noise_prior(c)});
    for (size_t i = 0; !c->sampler->fixed_noise && i < c->number_count; i++)
        add_move(arena, c, (move){NOISE_SLOPE, .index = i});
}

static void add_kernel_moves(ams_arena *arena, chain *c) {
    for (size_t t = 0; t < c->kernel->term_count; t++)
        add_move(arena, c,
                 (move){SCALE, ams_gp_scale_index(c->kernel, t), c->kernel->terms[t].amplitude});
    for (size_t i = 0; i < c->number_count; i++) {
        add_move(arena, c,
                 (move){SCALE, ams_gp_scale_index(c->kernel, AMS_GP_SURFACE_TERM) + 1 + i,
                        c->kernel->terms[AMS_GP_SURFACE_TERM].length});
        add_move(arena, c, (move){EFFECT, .index = i});
    }
    add_move(arena, c, (move){.kind = SURFACE});
    add_move(arena, c, (move){.kind = TREND});
    add_move(arena, c,
             (move){SCALE, c->scale_count - 1, get_noise_prior(c)}); /* all others depend on it */
    if (c->scaling_count > 1)
        add_move(arena, c, (move){.kind = SCALING});
}

static chain_state create_state(ams_arena *arena, const chain *c, const ams_gp_hypothesis *start) {
    chain_state state = {ams_duplicate(arena, start->scales, c->scale_count, sizeof(double)),
                         ams_duplicate(arena, start->noise_slopes, c->number_count, sizeof(double)),
                         ams_new(arena, input_effect, c->number_count), true, .has_trend = true};
    memset(state.effects, CURVED, c->number_count);
    return state;
}

static chain create_chain(ams_arena *arena, const ams_gp_sampler *sampler,
                          const ams_gp_hypothesis *start) {
    const ams_gp_layout *layout = sampler->rows.layout;
    const size_t row_count = sampler->rows.x.rows;
    chain c = {sampler,
               &layout->kernel,
               layout->numbers.count,
               ams_gp_scale_count(&layout->kernel),
               {start->scaling},
               1,
               .random = {ams_hash_add_text(sampler->seed, "chain"), 0},
               .points = ams_gp_points_create(arena, &layout->kernel, row_count)};
    for (size_t t = 0; t < sampler->transform_count; t++)
        if (!ams_transform_equals(&sampler->transforms[t], &start->scaling.transform))
            c.scalings[c.scaling_count++] =
                ams_gp_scaling_create(arena, sampler->rows, sampler->transforms[t]);
    c.factor = ams_matrix_zeros(arena, row_count, c.points.stride);
    c.weights = ams_new(arena, double, c.points.stride);
    c.noise = ams_new(arena, double, row_count);
    c.active_scales = ams_new(arena, double, c.scale_count);
    c.previous_scales = ams_new(arena, double, c.scale_count);
    c.current = create_state(arena, &c, start);
    c.proposed = create_state(arena, &c, start);
    expand_scales(&c, &c.current, c.active_scales);
    c.current.log_likelihood = compute_log_likelihood(&c, &c.current);
    return c;
}

static ams_status advance(ams_arena *arena, chain *c, size_t step_count, ams_gp_hypothesis *sample,
                          ams_error *err) {
    AMS_TRY(ams_stop_check(err));
    for (size_t step = 0; step < step_count; step++)
        take_step(c);
    *sample = (ams_gp_hypothesis){
        c->scalings[c->current.scaling], ams_new(arena, double, c->scale_count),
        ams_duplicate(arena, c->current.noise_slopes, c->number_count, sizeof(double))};
    expand_scales(c, &c->current, sample->scales);
    return AMS_OK;
}

ams_status ams_gp_sample_hypotheses(ams_arena *arena, const ams_gp_sampler *sampler,
                                    const ams_gp_hypothesis *start, ams_gp_hypothesis *samples,
                                    size_t sample_count, ams_error *err) {
    chain c = create_chain(arena, sampler, start);
    add_kernel_moves(arena, &c);
    add_noise_moves(arena, &c);
    const size_t step_count = AMS_MIN(STEPS_PER_MOVE * c.move_count, MAX_STEPS_PER_SAMPLE);
    for (size_t i = 0; i < sample_count; i++)
        AMS_TRY(advance(arena, &c, (i == 0 ? BURN_IN_SAMPLES : 1) * step_count, &samples[i], err));
    return AMS_OK;
}

/* The posterior is narrow on so many rows, so the chain's last state is close to its mode. */
ams_status ams_gp_fit_noise_slopes(ams_arena *arena, const ams_gp_sampler *sampler,
                                   ams_gp_hypothesis *hypothesis, ams_error *err) {
    chain c = create_chain(arena, sampler, hypothesis);
    add_noise_moves(arena, &c);
    return advance(arena, &c, AMS_MIN(16 * c.move_count, 2 * MAX_STEPS_PER_SAMPLE), hypothesis,
                   err);
}
