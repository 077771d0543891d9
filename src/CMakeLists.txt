file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(trivet_pipes STATIC ${sources})
add_library(trivet::pipes ALIAS trivet_pipes)
target_include_directories(trivet_pipes PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_features(trivet_pipes PUBLIC cxx_std_20)

include(../cmake/SparkDriver.cmake)
embed_spark_driver(trivet_pipes)

# The private headers, for the layers above and for tests. Users' programs see neither these nor TBB.
add_library(trivet_pipes_internals INTERFACE)
target_include_directories(trivet_pipes_internals INTERFACE ${CMAKE_CURRENT_SOURCE_DIR} ${xxhash_INCLUDE_DIRS})
target_link_libraries(trivet_pipes_internals INTERFACE fmt::fmt PkgConfig::isal)

target_link_libraries(trivet_pipes PRIVATE trivet_pipes_internals TBB::tbb FastFloat::fast_float dragonbox::dragonbox PkgConfig::utf8proc PkgConfig::zstd ${TRIVET_CCTZ})
