file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(trivet_pipes STATIC ${sources})
add_library(trivet::pipes ALIAS trivet_pipes)
target_include_directories(trivet_pipes PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(trivet_pipes PROPERTIES EXPORT_NAME pipes)
target_compile_features(trivet_pipes PUBLIC cxx_std_23)
trivet_compile_quickly(trivet_pipes)

include(../cmake/SparkDriver.cmake)
embed_spark_driver(trivet_pipes)

# The private headers, for the layers above and for tests. Users' programs see neither these nor TBB.
add_library(trivet_pipes_internals INTERFACE)
target_include_directories(trivet_pipes_internals INTERFACE ${CMAKE_CURRENT_SOURCE_DIR} ${trivet_xxhash_INCLUDE_DIRS})
target_link_libraries(trivet_pipes_internals INTERFACE fmt::fmt PkgConfig::trivet_isal)

trivet_link_privately(trivet_pipes trivet_pipes_internals TBB::tbb FastFloat::fast_float dragonbox::dragonbox
                      PkgConfig::trivet_utf8proc PkgConfig::trivet_zstd ${TRIVET_CCTZ})

# These hold TBB's templates, whose order ThreadSanitizer cannot see: base/handover.hpp tells it instead.
if(TRIVET_SANITIZE STREQUAL thread)
  set_source_files_properties(base/parallel.cpp engine/engine.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                              COMPILE_OPTIONS "-fno-sanitize=thread;-D__SANITIZE_THREAD__")
endif()
