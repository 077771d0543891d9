if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  find_program(TRIVET_CCACHE ccache)
  if(TRIVET_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # ccache needs these two to cache a file that uses a precompiled header.
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${TRIVET_CCACHE})
    add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
  endif()
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Trivet needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
                      "Name a newer one in CXX, and use a new build folder.")
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF) # there are none, and the scan would read every source twice
set(CMAKE_CXX_EXTENSIONS OFF)

# Reading these takes half of the time of a usual file, so they are precompiled. Files with flags of their own opt out.
set(trivet_standard_headers <algorithm> <array> <atomic> <charconv> <chrono> <cmath> <complex> <filesystem> <functional>
    <map> <memory> <memory_resource> <mutex> <numeric> <optional> <ranges> <set> <span> <string> <unordered_map>
    <variant> <vector>)

# For the libraries and the command. A name that a file keeps to itself must be unique in its folder.
function(trivet_compile_quickly target)
  target_precompile_headers(${target} PRIVATE ${trivet_standard_headers})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${TRIVET_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${name})
  endforeach()
endfunction()

# These hold for Trivet's own targets only. Without contraction, every instruction set rounds alike; without traps,
# loops that select between two results vectorize.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -ffp-contract=off -fno-trapping-math -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
# A project that includes Trivet and names no kind of build still gets fast kernels.
add_compile_options("$<$<CONFIG:>:-O3;-DNDEBUG>")
if(TRIVET_WERROR)
  add_compile_options(-Werror)
endif()
if(TRIVET_SANITIZE)
  add_compile_options(-fsanitize=${TRIVET_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${TRIVET_SANITIZE})
endif()
