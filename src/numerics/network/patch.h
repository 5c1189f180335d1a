/* Takes the penalty points through a small ReLU network, a patch of neighbours at a time.
 *
 * Over a patch most units are always off, and drop out, or always on, and fold into the next layer
 * as an affine form. Only the few that bend there are worked out point by point. The predictions
 * and the gradient are those of the whole network. For kernels only. */
#pragma once

#include "numerics/network/tile.h"

#define ams_patches_create AMS_KERNEL(ams_patches_create)
#define ams_patches_forward AMS_KERNEL(ams_patches_forward)
#define ams_patches_backward AMS_KERNEL(ams_patches_backward)

typedef struct ams_patches ams_patches;

/* Null if the network does not suit. */
ams_patches *ams_patches_create(ams_arena *arena, const ams_network_plan *plan, ams_matrix points);

/* The lines of `y` and `pulls` hold whole patches. */
void ams_patches_forward(ams_patches *self, const float *weights, ams_lines y);

/* Follows a forward pass. Given the gradient with respect to y, adds that of the weights. */
void ams_patches_backward(ams_patches *self, ams_lines pulls, float *gradient);
