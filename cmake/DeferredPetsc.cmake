# Binding the symbols of PETSc and its dependencies takes three quarters of a program's start-up.
# A program passed to amstudy_defer_petsc leaves PETSc's functions undefined: base/petsc_runtime.c
# loads the library before the first solve, and the loader binds each function at its first call.
# Variables cannot be bound lazily, and the macros of a debug PETSc refer to some.
include(CMakeDependentOption)
cmake_dependent_option(AMSTUDY_DEFER_PETSC "Load PETSc at the first solve" ON
                       "NOT PETSC_IS_DEBUG;NOT AMSTUDY_SANITIZE" OFF)

list(GET PETSC_LINK_LIBRARIES 0 petsc_library)
execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${petsc_library} OUTPUT_VARIABLE petsc_headers
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "SONAME +([^\n]+)" _ "${petsc_headers}")
set(PETSC_SONAME ${CMAKE_MATCH_1})

string(REPLACE -fno-plt "" CMAKE_C_FLAGS "${CMAKE_C_FLAGS}") # it binds every function at start-up

# What a module that includes PETSc's headers links. PETSc's pkg-config file omits MPI.
add_library(petsc INTERFACE)
target_link_libraries(petsc INTERFACE MPI::MPI_C ${CMAKE_DL_LIBS}
  $<COMPILE_ONLY:PkgConfig::PETSC>
  $<$<NOT:$<BOOL:$<TARGET_PROPERTY:AMSTUDY_DEFERS_PETSC>>>:PkgConfig::PETSC>)

function(amstudy_defer_petsc program)
  if(AMSTUDY_DEFER_PETSC)
    set_target_properties(${program} PROPERTIES AMSTUDY_DEFERS_PETSC ON)
    set_property(TARGET ${program} APPEND PROPERTY INSTALL_RPATH ${PETSC_LIBRARY_DIRS})
    target_link_options(${program} PRIVATE
      LINKER:-z,lazy,--unresolved-symbols=ignore-in-object-files,--export-dynamic)
  endif()
endfunction()
