find_package(CLI11 REQUIRED)

add_executable(weft main.cpp command_line.cpp scale_command.cpp)
target_link_libraries(weft PRIVATE weft_study CLI11::CLI11)
