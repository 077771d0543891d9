if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  find_program(TRIVET_CCACHE ccache)
  if(TRIVET_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${TRIVET_CCACHE})
  endif()
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)

# These hold for Trivet's own targets only. Without contraction, every instruction set rounds alike; without traps,
# loops that select between two results vectorize.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -ffp-contract=off -fno-trapping-math -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict) # false alarms inside std::string
endif()
# A project that includes Trivet and names no kind of build still gets fast kernels.
add_compile_options("$<$<CONFIG:>:-O3;-DNDEBUG>")
if(TRIVET_WERROR)
  add_compile_options(-Werror)
endif()
if(TRIVET_SANITIZE)
  add_compile_options(-fsanitize=${TRIVET_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${TRIVET_SANITIZE})
endif()
