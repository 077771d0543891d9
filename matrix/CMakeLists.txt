file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/eigen_routines.cpp$")
add_library(trivet_matrix STATIC ${sources})
add_library(trivet::matrix ALIAS trivet_matrix)
target_include_directories(trivet_matrix PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE src)
set_target_properties(trivet_matrix PROPERTIES EXPORT_NAME matrix)
target_link_libraries(trivet_matrix PUBLIC trivet_pipes Eigen3::Eigen)
trivet_compile_quickly(trivet_matrix)
trivet_link_privately(trivet_matrix trivet_pipes_internals HDF5::HDF5 PkgConfig::trivet_lzf nlohmann_json::nlohmann_json)

# Eigen, compiled for one instruction set under a namespace of its own. It is always optimized, since a call that is not
# inlined could reach another set's copy of a standard function.
function(add_eigen_routines set)
  add_library(trivet_eigen_${set} OBJECT src/kernels/eigen_routines.cpp)
  target_include_directories(trivet_eigen_${set} PRIVATE src)
  target_link_libraries(trivet_eigen_${set} PRIVATE Eigen3::Eigen)
  target_compile_definitions(trivet_eigen_${set} PRIVATE Eigen=Eigen_${set} TRIVET_ROUTINES=eigen_${set} EIGEN_DONT_PARALLELIZE NDEBUG)
  target_compile_options(trivet_eigen_${set} PRIVATE -O2 -fno-sanitize=all $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized> ${ARGN})
  target_sources(trivet_matrix PRIVATE $<TARGET_OBJECTS:trivet_eigen_${set}>)
endfunction()

# The same goes for the small solvers of the SVD, which must not meet a user's copy of Eigen with other flags.
set_source_files_properties(src/algorithms/svd.cpp PROPERTIES COMPILE_DEFINITIONS "Eigen=Eigen_solvers;EIGEN_DONT_PARALLELIZE"
                            SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "-O2;-fno-sanitize=all;$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>")

add_eigen_routines(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_eigen_routines(avx2 -mavx2 -mfma)
  add_eigen_routines(avx512 -mavx512f -mavx512dq -mfma)
endif()
