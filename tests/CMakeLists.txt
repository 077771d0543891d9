# The command builds without these. scripts/test insists on them.
find_package(Boost QUIET COMPONENTS unit_test_framework)
find_package(Python3 QUIET COMPONENTS Interpreter)
if(NOT Boost_FOUND OR NOT Python3_FOUND)
  message(STATUS "The tests need Boost.Test and Python 3")
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
if(TRIVET_SANITIZE STREQUAL thread)
  list(FILTER sources INCLUDE REGEX "/(engine|recovery|memory|keys|shared_keys|groups|fixpoint)_test.cpp$")
endif()
add_executable(unit_tests main.cpp ${sources})
target_include_directories(unit_tests PRIVATE . ../matrix/src)
target_compile_definitions(unit_tests PRIVATE BOOST_TEST_DYN_LINK TRIVET_SOURCE="${PROJECT_SOURCE_DIR}")
target_link_libraries(unit_tests PRIVATE trivet::matrix trivet_pipes_internals Boost::unit_test_framework nlohmann_json::nlohmann_json)
target_precompile_headers(unit_tests PRIVATE ${trivet_standard_headers} <trivet/pipes.hpp> support/testing.hpp)
# Each file keeps its own names inside its suite, which is a namespace, so that several can be compiled as one.
set_target_properties(unit_tests PROPERTIES UNITY_BUILD ${TRIVET_UNITY})
set_source_files_properties(main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(unit_tests PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-c2y-extensions>) # Boost.Test's __COUNTER__

add_executable(replayed_jobs programs/replayed_jobs.cpp)
target_link_libraries(replayed_jobs PRIVATE trivet::pipes)

add_executable(soak programs/soak.cpp)
target_link_libraries(soak PRIVATE trivet::matrix)

add_executable(scripts programs/scripts.cpp)
target_link_libraries(scripts PRIVATE trivet::pipes)

add_executable(fuzz_parsers fuzz/parsers.cpp ../cli/language/syntax.cpp)
target_include_directories(fuzz_parsers PRIVATE ../cli ../matrix/src)
target_link_libraries(fuzz_parsers PRIVATE trivet::matrix trivet_pipes_internals)
if(TRIVET_FUZZ)
  target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
else()
  target_sources(fuzz_parsers PRIVATE fuzz/replay.cpp)
endif()

set(sanitized "")
set(soak_jobs 10000)
if(TRIVET_SANITIZE)
  set(sanitized 1)
  set(soak_jobs 500)
else()
  # Tests build in half the time with less optimization. The kernels that they check are the library's own.
  # At this level, GCC 16 sees a bad `delete` in a vector that is made from a list.
  foreach(program unit_tests replayed_jobs soak)
    target_compile_options(${program} PRIVATE -O1 -Wno-free-nonheap-object)
  endforeach()
endif()

# The ways to run a test. In each, it must give the same results.
set(way_plain "")
set(way_spilled TRIVET_TEST_SPILL=1)
set(way_portable TRIVET_PORTABLE=1)
set(way_grid TRIVET_TEST_PARTITIONS=16)
set(way_processes TRIVET_TEST_BACKEND=processes TRIVET_TEST_PARTITIONS=4)

# Under the sanitizers, the other ways run only where they reach code that the plain way does not.
set(sanitized_ways "^(pipe|groups|planner|records|engine|algebra|fixpoint)_test.spilled|^(dense|delimited|numbers|algebra|ranking)_test.portable|^(command|algorithms)_test.grid")

function(add_ways name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "WAYS;COMMAND")
  foreach(way IN LISTS arg_WAYS)
    if(TRIVET_SANITIZE AND NOT way STREQUAL plain AND NOT ${name}.${way} MATCHES "${sanitized_ways}")
      continue()
    endif()
    add_test(NAME ${name}.${way} COMMAND ${arg_COMMAND})
    set(environment ${way_${way}} TRIVET_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} CXX=${CMAKE_CXX_COMPILER} PYTHONDONTWRITEBYTECODE=1
        TRIVET_SANITIZED=${sanitized} TSAN_OPTIONS=halt_on_error=1:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/races_to_ignore.txt)
    set_tests_properties(${name}.${way} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77 TIMEOUT 900)
  endforeach()
endfunction()

foreach(source IN LISTS sources)
  cmake_path(GET source STEM suite)
  add_ways(${suite} WAYS plain spilled portable COMMAND unit_tests --run_test=${suite})
endforeach()

add_ways(soak WAYS plain COMMAND soak ${soak_jobs})
if(TRIVET_SANITIZE STREQUAL thread)
  add_custom_target(race_tests DEPENDS unit_tests soak)
  return()
endif()

add_ways(fuzz_inputs WAYS plain portable COMMAND fuzz_parsers ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/inputs)

function(add_script name)
  add_ways(${name} WAYS ${ARGN} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/programs/${name}.py)
endfunction()
add_script(command_test plain spilled grid processes)
add_script(reading_test plain spilled portable grid)
add_script(writing_test plain grid)
add_script(faults_test plain)
add_script(hdf5_test plain)
add_script(real_data_test plain spilled portable grid)
add_script(algorithms_test plain spilled grid)
add_ways(replayed_algorithms WAYS processes COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/programs/algorithms_test.py
         -k lengths_of_zero -k groups -k test_tfidf -k test_svd -k names_go)
add_script(real_algorithms_test plain grid)
add_script(progress_test plain)
add_script(language_test plain spilled grid processes)
add_script(shell_test plain grid)
add_script(instruction_sets_test plain)
add_script(job_test plain spilled)
add_script(streaming_test plain spilled grid)
add_script(tutorial_test plain spilled processes)
add_script(docs_test plain spilled)
if(NOT TRIVET_SANITIZE)
  add_script(compile_errors_test plain)
  add_script(layers_test plain)
endif()
