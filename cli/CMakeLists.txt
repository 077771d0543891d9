add_executable(trivet_command main.cpp arguments.cpp commands.cpp account.cpp)
set_target_properties(trivet_command PROPERTIES OUTPUT_NAME trivet)
target_compile_definitions(trivet_command PRIVATE TRIVET_VERSION="${PROJECT_VERSION}")
target_link_libraries(trivet_command PRIVATE trivet::matrix CLI11::CLI11 fmt::fmt)
