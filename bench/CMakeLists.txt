add_executable(trivet_bench trivet_side.cpp algebra_side.cpp graph_side.cpp pipe_side.cpp limits.cpp)
target_link_libraries(trivet_bench PRIVATE trivet::matrix)
add_executable(identity_script identity_script.cpp)
target_link_libraries(identity_script PRIVATE trivet::pipes)
add_executable(spark_side spark_side.cpp)
target_link_libraries(spark_side PRIVATE trivet::matrix)
add_executable(ten_operators ten_operators.cpp)
target_link_libraries(ten_operators PRIVATE trivet::matrix)

# It takes the place of these functions of base/parallel.hpp, and passes their calls on.
add_executable(serial_share serial_share.cpp)
target_link_libraries(serial_share PRIVATE trivet::matrix)
set(names PARALLEL_FOR PARALLEL_LANES PIPELINE WORKER_COUNT)
set(symbols 12parallel_forEmNS0_11FunctionRefIFvmEEE 14parallel_lanesEmmNS0_11FunctionRefIFvmmEEE
            8pipelineENS0_11FunctionRefIFbmEEENS1_IFvmEEES5_m 12worker_countEv)
foreach(name symbol IN ZIP_LISTS names symbols)
  target_compile_definitions(serial_share PRIVATE ${name}="_ZN6trivet6detail${symbol}")
  target_link_options(serial_share PRIVATE LINKER:--wrap=_ZN6trivet6detail${symbol})
endforeach()

target_precompile_headers(trivet_bench PRIVATE <trivet/matrix.hpp>)
foreach(program spark_side ten_operators serial_share)
  target_precompile_headers(${program} REUSE_FROM trivet_bench)
endforeach()
add_custom_target(bench DEPENDS trivet_command trivet_bench identity_script streaming_word_count spark_side serial_share)

# The benchmark compiles this one itself, for the processor. The target tells the linters how to read it.
add_library(eigen_peer OBJECT EXCLUDE_FROM_ALL peers/with_eigen.cpp)
target_link_libraries(eigen_peer PRIVATE Eigen3::Eigen)
