amstudy_add_module(toolpath_solver
  SOURCES blocks.c contacts.c deposition.c heat.c mesh.c multirate_ts.c observers.c
          schedule.c
  KERNELS field_kernel.c weld_kernel.c
  LINKS amstudy::base petsc)
