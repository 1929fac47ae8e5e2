find_package(CLI11 REQUIRED)

add_executable(weft main.cpp command_line.cpp drawing_commands.cpp mesh_commands.cpp mpi_counters.cpp scale_command.cpp)
target_link_libraries(weft PRIVATE weft_tuning weft_scaling weft_meshtools CLI11::CLI11)
