add_executable(word_count word_count.cpp)
target_link_libraries(word_count PRIVATE trivet::pipes)
