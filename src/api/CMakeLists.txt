# The library that users link. It exports only what amstudy.h declares.
add_library(amstudy_library SHARED command.c fitted.c host.c)
target_sources(amstudy_library INTERFACE FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR}/include
  FILES ${PROJECT_SOURCE_DIR}/include/amstudy/amstudy.h ${PROJECT_SOURCE_DIR}/include/amstudy/error.h)
target_link_libraries(amstudy_library PRIVATE amstudy::commands)
set_target_properties(amstudy_library PROPERTIES
  OUTPUT_NAME amstudy EXPORT_NAME amstudy LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
