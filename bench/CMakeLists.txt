add_executable(trivet_bench trivet_side.cpp)
target_link_libraries(trivet_bench PRIVATE trivet::matrix)
add_executable(ten_operators ten_operators.cpp)
target_link_libraries(ten_operators PRIVATE trivet::matrix)
