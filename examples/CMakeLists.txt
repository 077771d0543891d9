foreach(example word_count streaming_word_count parse_log pipe_guide)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE trivet::pipes)
endforeach()

add_executable(ranks ranks.cpp)
target_link_libraries(ranks PRIVATE trivet::matrix)
target_precompile_headers(ranks PRIVATE <trivet/matrix.hpp>)

function(add_matrix_example name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE trivet::matrix)
  target_precompile_headers(${name} REUSE_FROM ranks)
endfunction()

foreach(example algorithms cluster_texts follows log_ranking markov_clusters matrix_guide pagerank_loop shortest_paths)
  add_matrix_example(${example} ${example}.cpp)
endforeach()

file(GLOB lessons tutorial/*.cpp)
foreach(source IN LISTS lessons)
  cmake_path(GET source STEM name)
  add_matrix_example(tutorial_${name} ${source})
endforeach()
