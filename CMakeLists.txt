cmake_minimum_required(VERSION 4.4)
project(amstudy VERSION 0.3.0 LANGUAGES C
        DESCRIPTION "Predicts print quality from a few measured prints plus physics")

if(NOT CMAKE_C_COMPILER_ID STREQUAL "GNU" OR CMAKE_C_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR
    "amstudy needs GCC 16 or later, and ${CMAKE_C_COMPILER} is ${CMAKE_C_COMPILER_ID} "
    "${CMAKE_C_COMPILER_VERSION}. Set CC to a current GCC. Without root, "
    "`micromamba create -f environment.yml` installs one, with every library.")
endif()

option(AMSTUDY_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
# No implicit fused multiply-adds: a result must not depend on how its loop was vectorised.
add_compile_options(-Wall -Wextra -Wshadow -Wvla -ffp-contract=off -fno-math-errno)
if(AMSTUDY_SANITIZE)
  add_compile_options(-g -fsanitize=address,undefined -fno-sanitize-recover=all)
  # The sanitizer defines b64_ntop and forwards to libresolv, which must therefore stay linked.
  add_link_options(-fsanitize=address,undefined LINKER:--no-as-needed)
else()
  add_link_options(LINKER:--as-needed)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Module.cmake)

foreach(directory IN ITEMS
    src/base
    solvers/fff solvers/lpbf solvers/toolpath src/numerics src/io src/store src/parallel
    src/process src/model src/learners src/study src/results src/decision src/run src/cli src/api)
  add_subdirectory(${directory})
endforeach()

include(cmake/Install.cmake)

option(BUILD_TESTING "Build the tests, which need cmocka" ON)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
