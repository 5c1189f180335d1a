amstudy_add_module(results
  SOURCES effects.c migration.c model_selection.c plan.c results.c scores.c serialization.c
  LINKS amstudy::study amstudy::store)
