amstudy_add_module(fff_solver
  SOURCES active_set.c active_system.c adjacency.c dose_rate.c dose_rule.c equations.c flow.c
          heat.c integrator.c options.c series_ts.c sintering.c stepper.c
          toolpath.c
  KERNELS series_kernel.c
  LINKS amstudy::base petsc linear_algebra)
