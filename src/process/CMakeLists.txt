amstudy_add_module(process
  SOURCES cards.c domain.c expression.c physics.c registry.c schema.c simulator.c
          emulator/emulator.c emulator/subdomain.c fff/columns.c fff/details.c fff/emulation.c
          fff/fff.c fff/strength.c
          lpbf/lpbf.c search/axis_grid.c search/coverage.c search/design.c
          search/mapping.c search/parameterization.c search/slicing.c search/structure.c
          search/ties.c table/table.c
          toolpath/analysis.c toolpath/analysis_file.c toolpath/analysis_tables.c toolpath/columns.c
          toolpath/emulation.c toolpath/material.c toolpath/part.c toolpath/print.c toolpath/toolpath.c
  LINKS amstudy::fff_solver amstudy::lpbf_solver amstudy::toolpath_solver amstudy::numerics
        amstudy::io amstudy::store PkgConfig::MUPARSER)

# cards.c includes this list, which compiles each material card into the program.
file(GLOB_RECURSE cards CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/studies/materials/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${cards})
set(rows "")
foreach(card IN LISTS cards)
  cmake_path(GET card STEM name)
  file(SHA256 ${card} digest) # ccache does not see what #embed reads
  string(APPEND rows "/* ${digest} */ {\"${name}\", (const char[]){\n#embed \"${card}\"\n, 0}},\n")
endforeach()
file(CONFIGURE OUTPUT built_in_cards.inc CONTENT "${rows}")
target_include_directories(amstudy_process PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
