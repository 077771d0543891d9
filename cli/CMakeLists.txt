find_package(CLI11 REQUIRED)
find_package(PNG REQUIRED)
pkg_check_modules(trivet_libedit REQUIRED IMPORTED_TARGET libedit)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(trivet_command ${sources})
target_include_directories(trivet_command PRIVATE .)
trivet_compile_quickly(trivet_command)
# CMake would end the search path of a program that it has yet to install with an empty entry, the current folder.
set_target_properties(trivet_command PROPERTIES OUTPUT_NAME trivet BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
target_compile_definitions(trivet_command PRIVATE TRIVET_VERSION="${PROJECT_VERSION}")
target_link_libraries(trivet_command PRIVATE trivet::matrix trivet_pipes_internals CLI11::CLI11 PNG::PNG PkgConfig::trivet_libedit)

# It runs once, when the command is installed, and CLI11 is slow to optimize.
set_source_files_properties(manual.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)

# Debian's shared HDF5 loads thirty more libraries for a network driver that Trivet never uses, and that is most of the
# time that the command takes on a small file. So the command links the archive, where there is one.
cmake_path(REPLACE_EXTENSION trivet_hdf5 .a OUTPUT_VARIABLE hdf5_archive)
if(EXISTS ${hdf5_archive})
  target_link_libraries(trivet_command PRIVATE ${hdf5_archive})
  target_link_options(trivet_command PRIVATE LINKER:--as-needed)
endif()
