cmake_minimum_required(VERSION 3.25)
# C is for FindHDF5 alone.
project(trivet VERSION 0.1.0 DESCRIPTION "Matrix algebra on keyed data" LANGUAGES C CXX)

option(TRIVET_BUILD_TESTS "Build the tests, the examples and the benchmark driver" ${PROJECT_IS_TOP_LEVEL})
option(TRIVET_WERROR "Treat warnings as errors" $ENV{TRIVET_WERROR})
option(TRIVET_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(TRIVET_FUZZ "Link the fuzz target with libFuzzer" OFF)

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(src)
add_subdirectory(matrix)
add_subdirectory(cli)
if(TRIVET_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(bench)
  add_subdirectory(tests)
endif()
