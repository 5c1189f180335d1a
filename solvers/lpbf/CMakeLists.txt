amstudy_add_module(lpbf_solver
  SOURCES isotherm.c melt_pool.c
  LINKS amstudy::base linear_algebra)
