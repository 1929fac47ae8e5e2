find_package(GTest REQUIRED)
find_program(WEFT_PYTHON python3 HINTS /usr/bin REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(weft_tests ${sources})
target_link_libraries(weft_tests PRIVATE weft_study HDF5::HDF5 GTest::gtest)
# The tests spend their time in the libraries, and compile much faster unoptimised.
target_compile_options(weft_tests PRIVATE -O0)

add_test(NAME one_rank COMMAND weft_tests)
add_test(NAME three_ranks COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 $<TARGET_FILE:weft_tests> --gtest_brief=1)
add_test(NAME command_line
         COMMAND ${WEFT_PYTHON} -B -m pytest -q -p no:cacheprovider -m "not paraview and not slurm" ${CMAKE_CURRENT_SOURCE_DIR})

# Three ranks must start on fewer cores, and as root in a container.
set_tests_properties(one_rank three_ranks command_line PROPERTIES TIMEOUT 1200 ENVIRONMENT
  "WEFT=$<TARGET_FILE:weft>;OMP_WAIT_POLICY=passive;OMPI_MCA_rmaps_base_oversubscribe=1;OMPI_MCA_hwloc_base_binding_policy=none;OMPI_ALLOW_RUN_AS_ROOT=1;OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1")

add_test(NAME key_reference COMMAND ${CMAKE_COMMAND} -DWEFT=$<TARGET_FILE:weft>
         -DPAGE=${PROJECT_SOURCE_DIR}/docs/case-file.md -P ${CMAKE_CURRENT_SOURCE_DIR}/key_reference.cmake)
