# The command builds without these. scripts/test insists on them.
find_package(Boost QUIET COMPONENTS unit_test_framework)
find_package(Python3 QUIET COMPONENTS Interpreter)
if(NOT Boost_FOUND OR NOT Python3_FOUND)
  message(STATUS "The tests need Boost.Test and Python 3")
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(unit_tests main.cpp ${sources})
target_include_directories(unit_tests PRIVATE .)
target_compile_definitions(unit_tests PRIVATE BOOST_TEST_DYN_LINK)
target_link_libraries(unit_tests PRIVATE trivet::matrix trivet_pipes_internals Boost::unit_test_framework Eigen3::Eigen)

add_executable(replayed_jobs programs/replayed_jobs.cpp)
target_link_libraries(replayed_jobs PRIVATE trivet::matrix)

# Tests build in half the time with less optimization. The kernels that they check are the library's own.
target_compile_options(unit_tests PRIVATE -O1)
target_compile_options(replayed_jobs PRIVATE -O1)

# The ways to run a test. In each, it must give the same results.
set(way_plain "")
set(way_spilled TRIVET_TEST_SPILL=1)
set(way_portable TRIVET_PORTABLE=1)
set(way_grid TRIVET_TEST_PARTITIONS=16)
set(way_processes TRIVET_TEST_BACKEND=processes TRIVET_TEST_PARTITIONS=4)

function(add_ways name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "WAYS;COMMAND")
  foreach(way IN LISTS arg_WAYS)
    add_test(NAME ${name}.${way} COMMAND ${arg_COMMAND})
    set(environment ${way_${way}} TRIVET_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} CXX=${CMAKE_CXX_COMPILER} PYTHONDONTWRITEBYTECODE=1)
    set_tests_properties(${name}.${way} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77 TIMEOUT 900)
  endforeach()
endfunction()

foreach(source IN LISTS sources)
  cmake_path(GET source STEM suite)
  add_ways(${suite} WAYS plain spilled portable COMMAND unit_tests --run_test=${suite})
endforeach()

function(add_script name)
  add_ways(${name} WAYS ${ARGN} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/programs/${name}.py)
endfunction()
add_script(command_test plain spilled grid processes)
add_script(reading_test plain spilled portable grid)
add_script(real_data_test plain spilled portable grid)
add_script(job_test plain spilled)
add_script(docs_test plain spilled)
if(NOT TRIVET_SANITIZE)
  add_script(compile_errors_test plain)
endif()
