/* The temperature field, with one node for each element, and its multirate time stepping.
 *
 * A node holds its temperature from one of its steps to the next, and the heat that a contact has
 * conducted follows from the time integrals of its two nodes. Both ends see the same integrals, so
 * heat is conserved whatever their steps. A step takes in what has been conducted up to halfway to
 * the next one, implicitly in the node's own temperature.
 *
 * Adjacent layers step half a period apart. At equal periods that is the hopscotch method:
 * explicit, of second order, and stable at any step length. A block of level k steps every 2^(k+1)
 * ticks, and an inactive block does not step. */
#pragma once

#include "base/isa.h"
#include "solvers/toolpath/heat.h"
#include "solvers/toolpath/lanes.h"

enum { AMS_LEVEL_COUNT = 24, AMS_INACTIVE = AMS_LEVEL_COUNT, AMS_NOT_DEPOSITED };

/* The integral of the temperature up to time t is offset + temp_c * t. */
typedef struct {
    double temp_c, offset;
} ams_node_state;

static inline double ams_node_integrate(const ams_node_state *node, double time_s) {
    return node->offset + node->temp_c * time_s;
}

/* One contact of each lane. */
typedef struct {
    uint32_t nodes[AMS_BLOCK_LANES];
    ams_floats conductance; /* W/K; 0 where unused */
} ams_contact_column;

/* SI. A lane without an element has a capacity of 1 and no conductance. */
typedef struct {
    double conductance_sum[AMS_BLOCK_LANES];
    double
        absorbed_heat[AMS_BLOCK_LANES]; /* the part of the contacts' integrals that is taken in */
    ams_floats capacity, bed_conductance;
    ams_floats exposed_area, film_resistance; /* the latter from the node to its surface */
    ams_floats pending_heat;                  /* to add in the next step */
    ams_floats rate;                          /* K/s over the last step */
    ams_floats air_conductance;               /* in the last step */
    ams_floats weld_time, weld_start;         /* the latter is in seconds after `origin_s` */
    uint32_t below[AMS_BLOCK_LANES];          /* the node across each weld */
    ams_contact_column *columns;
    double origin_s;
    double clock_s;      /* the time of its temperatures */
    double weld_clock_s; /* up to which `weld_time` is integrated */
    double fan_sampled_s, fan_integral_s;
    uint32_t column_count;
} ams_field_block;

typedef struct {
    const ams_toolpath_physics *physics;
    ams_field_block *blocks;
    ams_node_state *nodes;
    double now_s, end_s, fan_integral_s;
} ams_field;

/* One step of one block, from its clock to `ahead_s` after the field's time. */
typedef struct {
    uint32_t block;
    float step_s;     /* out */
    float implicit_s; /* out: the weight of the new temperatures */
    float change_k;   /* out: the largest in any lane */
    float lag_k;      /* out: an estimate of the method's largest error */
    double ahead_s;
} ams_block_step;

/** Takes `steps`, [count], in order. */
typedef void ams_block_stepper(const ams_field *field, ams_block_step *steps, size_t count);
AMS_KERNEL_DECLARE(ams_block_stepper, ams_field_step_blocks);

/* The linearised coefficient of convection and radiation, in W/m^2 K. A macro, for both scalars and
 * vectors. */
#define AMS_SURFACE_COEFFICIENT(physics, fan, surface_k)                                           \
    ((float)((physics)->h_air + (physics)->h_fan * (fan)) +                                        \
     (float)(5.670374e-8 * (physics)->emissivity) * ((surface_k) + AMS_AIR_K(physics)) *           \
         ((surface_k) * (surface_k) + AMS_AIR_K(physics) * AMS_AIR_K(physics)))
#define AMS_AIR_K(physics) ((float)(physics)->air_c + AMS_KELVIN_OFFSET)
constexpr float AMS_KELVIN_OFFSET = 273.15F;
