find_package(GTest REQUIRED)
find_program(WEFT_PYTHON python3 HINTS /usr/bin REQUIRED)
set(WEFT_TEST_RANKS 3 CACHE STRING "The ranks of the parallel tests")
set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${WEFT_TEST_RANKS})

# A folder tests the layer of its name. That of the library is a program of its own.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER sources EXCLUDE REGEX "/api/[^/]*$")
add_executable(weft_tests ${sources})
target_include_directories(weft_tests PRIVATE .)
target_link_libraries(weft_tests PRIVATE weft_tuning weft_meshtools HDF5::HDF5 NetCDF::NetCDF GTest::gtest)
# The tests spend their time in the libraries, and compile much faster unoptimised.
target_compile_options(weft_tests PRIVATE -O0)

if(WEFT_OPENCL)
  target_compile_definitions(weft_tests PRIVATE WEFT_OPENCL)
else()
  set(skipped *OpenCl*)
endif()

# In two halves that run side by side. Most of their time goes to compiling OpenCL programs.
set(half Assembly.*:Layout.*:Dimensions/*)
add_test(NAME one_rank_assembly COMMAND weft_tests --gtest_filter=${half}-${skipped})
add_test(NAME one_rank COMMAND weft_tests --gtest_filter=-${half}:${skipped})
add_test(NAME several_ranks COMMAND ${launcher} $<TARGET_FILE:weft_tests> --gtest_brief=1 --gtest_filter=-${skipped})
set(pytest ${WEFT_PYTHON} -B -m pytest -q -p no:cacheprovider -m "not paraview and not slurm and not hosts and not gmsh")
# These start one process at a time, and so may run beside other tests.
set(lone plot io apps/test_examples.py apps/test_assembly_examples.py)
list(TRANSFORM lone PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
add_test(NAME examples_and_pictures COMMAND ${pytest} ${lone})
list(TRANSFORM lone PREPEND --ignore=)
add_test(NAME command_line COMMAND ${pytest} ${lone} ${CMAKE_CURRENT_SOURCE_DIR})

file(GLOB sources CONFIGURE_DEPENDS api/*.cpp)
add_executable(weft_library_tests ${sources})
target_link_libraries(weft_library_tests PRIVATE Weft::weft weft_options OpenMP::OpenMP_CXX HDF5::HDF5 GTest::gtest)
target_compile_options(weft_library_tests PRIVATE -O0)
target_compile_definitions(weft_library_tests PRIVATE WEFT_EXAMPLES="${PROJECT_SOURCE_DIR}/examples"
                           WEFT_BROKEN_MESH="${CMAKE_CURRENT_SOURCE_DIR}/api/not-hdf5.xdmf")
add_test(NAME library_one_rank COMMAND weft_library_tests --gtest_brief=1)
add_test(NAME library_several_ranks COMMAND ${launcher} $<TARGET_FILE:weft_library_tests> --gtest_brief=1)

if(WEFT_INSTALL AND NOT WEFT_SANITIZE)
  add_test(NAME installed COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DDATA=${CMAKE_INSTALL_DATADIR}
           -DGENERATOR=${CMAKE_GENERATOR} -DCOMPILER=${CMAKE_CXX_COMPILER} -DMPIEXEC=${MPIEXEC_EXECUTABLE}
           -DRANKS_FLAG=${MPIEXEC_NUMPROC_FLAG} -P ${CMAKE_CURRENT_SOURCE_DIR}/api/installed.cmake)
endif()

# Three ranks must start on fewer cores, and as root in a container.
get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES TIMEOUT 1200 ENVIRONMENT
  "WEFT=$<TARGET_FILE:weft>;WEFT_OPENCL=$<IF:$<BOOL:${WEFT_OPENCL}>,ON,OFF>;WEFT_PYTHON_MODULE=$<IF:$<BOOL:${WEFT_PYTHON_MODULE}>,ON,OFF>;WEFT_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache;POCL_WORK_GROUP_SPECIALIZATION=0;OMP_WAIT_POLICY=passive;OMPI_MCA_rmaps_base_oversubscribe=1;OMPI_MCA_hwloc_base_binding_policy=none;PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe;MPIR_CVAR_ENABLE_HEAVY_YIELD=1;OMPI_ALLOW_RUN_AS_ROOT=1;OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1")

if(WEFT_SANITIZE)
  set_tests_properties(${tests} PROPERTIES TIMEOUT 3600)
endif()

# Ranks that share cores starve beside other work.
list(FILTER tests EXCLUDE REGEX "one_rank|pictures")
set_tests_properties(${tests} PROPERTIES RUN_SERIAL ON)
# They then find the OpenCL programs compiled, which each rank would otherwise do for itself.
set_tests_properties(several_ranks command_line PROPERTIES DEPENDS "one_rank_assembly;one_rank")

add_test(NAME key_reference COMMAND ${CMAKE_COMMAND} -DWEFT=$<TARGET_FILE:weft>
         -DPAGE=${PROJECT_SOURCE_DIR}/docs/case-file.md -P ${CMAKE_CURRENT_SOURCE_DIR}/casefile/key_reference.cmake)
