pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
# cmocka 2 deprecates assertions whose replacements Debian's cmocka lacks.
target_compile_options(PkgConfig::CMOCKA INTERFACE -Wno-deprecated-declarations)

set(environment
  AMSTUDY=${PROJECT_BINARY_DIR}/amstudy PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}
  PYTHONDONTWRITEBYTECODE=1 OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)
if(AMSTUDY_SANITIZE)
  list(APPEND environment AMSTUDY_SANITIZED=1)
endif()

# A test is named FOLDER.FILE and labelled FOLDER. Exit status 77 skips it.
function(amstudy_add_test file)
  get_filename_component(stem ${file} NAME_WE)
  get_filename_component(folder ${file} DIRECTORY)
  get_filename_component(label ${folder} NAME)
  string(REGEX REPLACE "^test_" "${label}." name ${stem})
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES
    LABELS ${label} ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

file(GLOB programs CONFIGURE_DEPENDS unit/test_*.c)
foreach(file IN LISTS programs)
  get_filename_component(program ${file} NAME_WE)
  add_executable(${program} ${file})
  target_link_libraries(${program} PRIVATE amstudy::run amstudy::decision PkgConfig::CMOCKA)
  amstudy_add_test(${file} ${program})
endforeach()

# The network tests at AVX-512's width, without its hardware. These kernels precede the library in
# the link, and so replace its baseline ones.
if(avx512 IN_LIST AMSTUDY_ISAS AND NOT AMSTUDY_SANITIZE)
  file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/numerics/network/*_kernel.c)
  add_executable(test_network_wide unit/test_network.c ${kernels})
  target_compile_options(test_network_wide PRIVATE -O0 -Wno-psabi)
  set_source_files_properties(${kernels} PROPERTIES
    COMPILE_DEFINITIONS "AMS_KERNEL_ISA=baseline;LANES=16")
  target_link_libraries(test_network_wide PRIVATE amstudy::numerics PkgConfig::CMOCKA)
  amstudy_add_test(unit/test_network_wide test_network_wide)
  set_property(TEST unit.network_wide APPEND PROPERTY ENVIRONMENT AMSTUDY_ISA=baseline)
endif()

file(GLOB scripts CONFIGURE_DEPENDS */test_*.py)
foreach(file IN LISTS scripts)
  amstudy_add_test(${file} ${AMSTUDY_PYTHON} ${file})
endforeach()

# Programs that scripted tests drive, and the benchmarks' own side.
file(GLOB drivers CONFIGURE_DEPENDS drivers/*.c bench/*.c)
foreach(file IN LISTS drivers)
  get_filename_component(program ${file} NAME_WE)
  add_executable(${program} ${file})
  target_link_libraries(${program} PRIVATE amstudy::run amstudy::decision)
endforeach()

target_link_libraries(bench_api PRIVATE amstudy_library)

add_executable(client install/client.c)
target_link_libraries(client PRIVATE amstudy_library)

add_library(mock_system MODULE cluster/mock_system.c)
target_link_libraries(mock_system PRIVATE MPI::MPI_C)

# amstudy with one more file and registry line for each call below. The recompiled registries take the
# place of those in the static libraries.
add_executable(amstudy_toy)
target_link_libraries(amstudy_toy PRIVATE amstudy_cli)
target_include_directories(amstudy_toy BEFORE PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/registry)
function(amstudy_register_toy module file line)
  set(directory ${PROJECT_SOURCE_DIR}/src/${module})
  file(CONFIGURE OUTPUT registry/${module}/registry.def
       CONTENT "#include \"${directory}/registry.def\"\n${line}\n")
  target_sources(amstudy_toy PRIVATE ${file} ${directory}/registry.c)
endfunction()
amstudy_register_toy(process registry/toy_process.c "AMS_PROCESS(toy)")
amstudy_register_toy(learners registry/constant_learner.c "AMS_LEARNER(constant)")
