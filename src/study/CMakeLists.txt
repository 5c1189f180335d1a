amstudy_add_module(study
  SOURCES column_declarations.c column_inference.c data.c differences.c key_table.c keys.c
          materials.c model_list.c read.c request.c rows.c split.c study.c
          column_roles.c expressions.c files.c measurements.c setting_discovery.c
  LINKS amstudy::learners)
