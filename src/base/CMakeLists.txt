amstudy_add_module(base
  SOURCES arena.c cache.c cancellation.c column.c error.c hash_map.c isa.c matrix.c mpi_init.c
          note.c petsc_runtime.c random.c text.c unicode.c
  LINKS MPI::MPI_C PkgConfig::UTF8PROC linear_algebra m)
target_link_libraries(amstudy_base PRIVATE petsc)
set_property(SOURCE petsc_runtime.c PROPERTY COMPILE_DEFINITIONS PETSC_SONAME="${PETSC_SONAME}")
target_include_directories(amstudy_base PUBLIC
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
target_compile_definitions(amstudy_base PUBLIC AMS_VERSION="${PROJECT_VERSION}")
if(AMSTUDY_SANITIZE)
  target_sources(amstudy_base PRIVATE ${PROJECT_SOURCE_DIR}/tests/mpi_leaks.c)
endif()
