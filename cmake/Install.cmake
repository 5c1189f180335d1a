# `cmake --install`, and the Debian package that `cpack` makes.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Libraries from modules or Spack are found without those being loaded. A separate search path for
# the build tree would end in an empty entry, which makes the loader look in the current folder.
set_target_properties(amstudy amstudy_library PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
                      BUILD_WITH_INSTALL_RPATH ON)

# A wheel holds the Python package, with the library and the program inside it.
if(SKBUILD)
  install(FILES $<TARGET_FILE:amstudy_library> DESTINATION amstudy/native RENAME libamstudy.so)
  install(TARGETS amstudy DESTINATION amstudy/native)
  install(TARGETS amstudy DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()

set(share ${CMAKE_INSTALL_DATADIR}/amstudy)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/amstudy)
install(TARGETS amstudy)
install(TARGETS amstudy_library EXPORT amstudy FILE_SET HEADERS)
install(EXPORT amstudy NAMESPACE amstudy:: FILE amstudy-config.cmake DESTINATION ${package})
write_basic_package_version_file(amstudy-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/amstudy-config-version.cmake DESTINATION ${package})

# Relative paths let an installed tree move.
file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/amstudy.pc.in amstudy.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/amstudy.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

file(RELATIVE_PATH share_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/amstudy)
foreach(script report export fetch_data)
  string(REPLACE "_" "-" command amstudy-${script})
  configure_file(cmake/postproc.sh.in commands/${command} @ONLY)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/commands/${command} TYPE BIN)
endforeach()

# The public measurements belong to those who made them, and are never packaged.
install(DIRECTORY studies jobs postproc DESTINATION ${share} USE_SOURCE_PERMISSIONS
        PATTERN public EXCLUDE PATTERN __pycache__ EXCLUDE PATTERN "*.h5" EXCLUDE)
configure_file(cmake/InstallPython.cmake.in InstallPython.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/InstallPython.cmake)
install(FILES docs/amstudy.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(DIRECTORY docs TYPE DOC PATTERN amstudy.1 EXCLUDE)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The amstudy authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "openmpi-bin, python3-h5py, python3-jinja2, python3-matplotlib, python3-pandas")
include(CPack)
