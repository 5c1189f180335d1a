amstudy_add_module(run
  SOURCES lease.c prepare.c run.c session.c stage.c task_hashes.c tasks.c
  LINKS amstudy::results amstudy::parallel)
