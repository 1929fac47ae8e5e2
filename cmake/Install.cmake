include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Weft)
install(TARGETS weft_api EXPORT WeftTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/weft TYPE INCLUDE)
install(EXPORT WeftTargets NAMESPACE Weft:: DESTINATION ${package_folder})
configure_file(cmake/WeftConfig.cmake.in package/WeftConfig.cmake @ONLY)
write_basic_package_version_file(package/WeftConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_folder})

if(WEFT_PROGRAM)
  install(TARGETS weft)
  # The examples name their meshes as ../meshes.
  install(DIRECTORY examples meshes jobs DESTINATION ${CMAKE_INSTALL_DATADIR}/weft USE_SOURCE_PERMISSIONS
          PATTERN *.out EXCLUDE PATTERN build EXCLUDE)
  install(FILES README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/weft)
  install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/weft)
endif()

if(WEFT_PROGRAM AND PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
endif()
