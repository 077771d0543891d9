add_executable(word_count word_count.cpp)
target_link_libraries(word_count PRIVATE trivet::pipes)

foreach(example algorithms cluster_texts follows matrix_guide pagerank_loop shortest_paths)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE trivet::matrix)
endforeach()
