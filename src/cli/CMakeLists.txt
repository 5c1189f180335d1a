amstudy_add_module(commands SOURCES
  arguments.c decision_context.c registry.c output/destination.c commands/analyze.c
  commands/check.c commands/design.c commands/domain.c output/effect_tables.c commands/init.c
  commands/keys.c commands/optimize.c commands/predict.c commands/run.c commands/sensitivity.c
  commands/simulate.c commands/suggest.c commands/summary.c output/messages.c output/predictions.c
  output/passthrough_writer.c output/tables.c output/text_table.c
  LINKS amstudy::run amstudy::decision)

add_library(amstudy_cli OBJECT main.c)
target_link_libraries(amstudy_cli PUBLIC amstudy::commands)

add_executable(amstudy)
target_link_libraries(amstudy PRIVATE amstudy_cli)
set_target_properties(amstudy PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
amstudy_defer_petsc(amstudy)
