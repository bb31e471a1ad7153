include(CMakePackageConfigHelpers)

set(lacuna_package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Lacuna")

# Only Lacuna::lacuna is for users.
set_target_properties(lacuna_headers PROPERTIES EXPORT_NAME detail_headers)
set_target_properties(lacuna_kernels PROPERTIES EXPORT_NAME detail_kernels)
set_target_properties(lacuna_io PROPERTIES EXPORT_NAME detail_io VERSION ${PROJECT_VERSION}
                                           SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
install(TARGETS lacuna lacuna_headers lacuna_io lacuna_kernels EXPORT LacunaTargets
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT LacunaTargets NAMESPACE Lacuna:: DESTINATION "${lacuna_package_dir}")

set(lacuna_left_out "")
if(NOT LACUNA_ENABLE_TPETRA)
  set(lacuna_left_out PATTERN tpetra EXCLUDE PATTERN tpetra.hpp EXCLUDE)
endif()
install(DIRECTORY core/lacuna ops/lacuna src/lacuna "${PROJECT_BINARY_DIR}/include/lacuna"
        DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}" FILES_MATCHING PATTERN "*.hpp" ${lacuna_left_out})
install(DIRECTORY example DESTINATION "${CMAKE_INSTALL_DATADIR}/lacuna")
install(FILES CHANGELOG.md CONTRIBUTING.md LICENSE README.md DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(DIRECTORY docs DESTINATION "${CMAKE_INSTALL_DOCDIR}")

if(LACUNA_ENABLE_CLI)
  if(NOT DEFINED CMAKE_INSTALL_RPATH)
    # Shared libraries are found wherever the prefix is moved to, and Kokkos' where they were.
    file(RELATIVE_PATH lacuna_bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
    set_target_properties(
      lacuna_cli PROPERTIES INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/${lacuna_bin_to_lib}"
                            INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
  install(TARGETS lacuna_cli)
endif()

get_target_property(lacuna_io_type lacuna_io TYPE)
string(COMPARE EQUAL "${lacuna_io_type}" STATIC_LIBRARY lacuna_is_static)
configure_package_config_file(cmake/LacunaConfig.cmake.in "${PROJECT_BINARY_DIR}/package/LacunaConfig.cmake"
                              INSTALL_DESTINATION "${lacuna_package_dir}")
# A program written for one release works with every later one, but for the upgrade steps in
# CHANGELOG.md. Few programs need those, so a request for an earlier version is still met.
write_basic_package_version_file("${PROJECT_BINARY_DIR}/package/LacunaConfigVersion.cmake"
                                 COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/package/LacunaConfig.cmake"
              "${PROJECT_BINARY_DIR}/package/LacunaConfigVersion.cmake" cmake/LacunaFindKokkos.cmake
        DESTINATION "${lacuna_package_dir}")
if(LACUNA_ENABLE_TPETRA)
  install(FILES cmake/LacunaTpetra.cmake DESTINATION "${lacuna_package_dir}")
endif()

if(lacuna_is_top_level)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_NAME lacuna)
  set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
  include(CPack)
endif()
