amstudy_add_module(numerics
  SOURCES cholesky.c forest.c forest_predict.c gp.c gp_covariance.c gp_fit.c least_squares.c
          least_squares_leave_out.c least_squares_resample.c sampling.c sparse_grid.c network/arrange.c network/network.c
  KERNELS gp_kernel.c network/lanes_kernel.c network/patch_backward_kernel.c
          network/patch_forward_kernel.c network/patch_kernel.c network/penalty_kernel.c
          network/ranking_kernel.c network/rows_kernel.c network/sort_kernel.c
          network/tile_kernel.c
  LINKS amstudy::base linear_algebra)
