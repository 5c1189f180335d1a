amstudy_add_module(io
  SOURCES file.c file_set.c number.c units.c csv/binding.c csv/cell.c csv/column_names.c csv/data_rows.c
          csv/header_row.c csv/records.c csv/table.c csv/values.c csv/writer.c
          gcode/commands.c gcode/container.c gcode/layers.c gcode/motion.c gcode/parse.c
          gcode/planner.c gcode/settings.c gcode/tags.c gcode/tokens.c
          yaml/emit.c yaml/node.c yaml/node_values.c yaml/read.c
  LINKS amstudy::base PkgConfig::YAML PkgConfig::ZIP PkgConfig::XXHASH resolv -l:libstdc++.so.6)
