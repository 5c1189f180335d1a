# Finds every library, as an imported target.
include(CheckSymbolExists)
include(CMakePushCheckState)

if(DEFINED ENV{CONDA_PREFIX})
  list(APPEND CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})
endif()

find_package(PkgConfig REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)

set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10.8 REQUIRED COMPONENTS C HL)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} is serial. Install a parallel build "
                      "(Debian: libhdf5-openmpi-dev), or point HDF5_ROOT at one.")
endif()

pkg_search_module(PETSC REQUIRED IMPORTED_TARGET PETSc>=3.18 petsc>=3.18)
cmake_push_check_state(RESET)
set(CMAKE_REQUIRED_INCLUDES ${PETSC_INCLUDE_DIRS})
check_symbol_exists(PETSC_USE_COMPLEX petscconf.h PETSC_IS_COMPLEX)
check_symbol_exists(PETSC_USE_DEBUG petscconf.h PETSC_IS_DEBUG)
cmake_pop_check_state()
if(PETSC_IS_COMPLEX)
  unset(PETSC_IS_COMPLEX CACHE)
  message(FATAL_ERROR "The PETSc in ${PETSC_PREFIX} has complex scalars. Install a real build "
                      "(Debian: libpetsc-real-dev), or point PKG_CONFIG_PATH at one.")
endif()
include(cmake/DeferredPetsc.cmake)

pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)
find_library(LAPACKE_LIBRARY NAMES lapacke openblas HINTS ${OPENBLAS_LIBRARY_DIRS} REQUIRED)
find_package(GSL REQUIRED)
# OpenBLAS precedes GSL, so that it serves the CBLAS calls that both define.
add_library(linear_algebra INTERFACE)
target_include_directories(linear_algebra SYSTEM INTERFACE ${GSL_INCLUDE_DIRS})
target_link_libraries(linear_algebra INTERFACE
  PkgConfig::OPENBLAS ${LAPACKE_LIBRARY} ${GSL_LIBRARY})

pkg_check_modules(MUPARSER REQUIRED IMPORTED_TARGET muparser)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(ZIP REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)

# An active environment's interpreter if it has h5py. Otherwise the system's, which Debian's modules
# belong to, and which may not be first on the PATH.
function(amstudy_require_h5py result python)
  execute_process(COMMAND ${python} -c "import importlib.util as u; exit(not u.find_spec('h5py'))"
                  RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
set(python_prefixes $ENV{VIRTUAL_ENV} $ENV{CONDA_PREFIX} /usr)
find_program(AMSTUDY_PYTHON python3 VALIDATOR amstudy_require_h5py NO_CMAKE_PATH
             HINTS ${python_prefixes} PATH_SUFFIXES bin)
find_program(AMSTUDY_PYTHON python3 REQUIRED)
