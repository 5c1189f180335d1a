amstudy_add_module(parallel
  SOURCES channel.c communicator.c map.c progress.c scheduler.c task_queue.c
  LINKS amstudy::base linear_algebra)
