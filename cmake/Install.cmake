# What `cmake --install` and CPack put in place. Spark's driver is inside the libraries and the command.
include(CMakePackageConfigHelpers)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/trivet)
install(TARGETS trivet_pipes trivet_matrix EXPORT trivetTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ matrix/include/ TYPE INCLUDE)
install(EXPORT trivetTargets NAMESPACE trivet:: DESTINATION ${config_folder})
cmake_path(GET trivet_hdf5 PARENT_PATH trivet_hdf5_folder)
configure_file(cmake/trivetConfig.cmake.in trivetConfig.cmake @ONLY)
write_basic_package_version_file(trivetConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/trivetConfig.cmake ${PROJECT_BINARY_DIR}/trivetConfigVersion.cmake
        DESTINATION ${config_folder})
install(FILES README.md CHANGELOG.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs examples TYPE DOC PATTERN CMakeLists.txt EXCLUDE)
add_custom_target(trivet_installed ALL DEPENDS trivet_pipes trivet_matrix)

if(TARGET trivet_command)
  add_custom_command(
    OUTPUT trivet.1.gz trivet.bash DEPENDS trivet_command VERBATIM
    COMMAND trivet_command --man-page > trivet.1
    COMMAND gzip -9nf trivet.1
    COMMAND trivet_command --bash-completion > trivet.bash)
  add_custom_target(trivet_manual DEPENDS trivet.1.gz trivet.bash)
  add_dependencies(trivet_installed trivet_manual)
  install(TARGETS trivet_command)
  install(FILES ${PROJECT_BINARY_DIR}/trivet.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${PROJECT_BINARY_DIR}/trivet.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
          RENAME trivet)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Trivet project")
  set(CPACK_PACKAGE_DESCRIPTION "A command and a C++23 library for sparse matrices with your own keys. Formulas compile
to join and group-by stages, run on all cores, spill to disk and scale out on Apache Spark.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION math)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libeigen3-dev, libtbb-dev, libfmt-dev, libisal-dev, libutf8proc-dev, libzstd-dev, \
libcctz-dev, liblzf-dev, libhdf5-dev, tzdata")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake (>= 4.4), g++ (>= 4:16), default-jdk-headless")
  include(CPack)
endif()
