# One library a folder: this list is the architecture.
weft_layer(kernels)
weft_layer(base USES kernels PUBLIC MPI::MPI_CXX OpenMP::OpenMP_CXX fmt::fmt PkgConfig::Highway PRIVATE HWLOC::HWLOC)
weft_layer(expression USES base)
weft_layer(mesh USES base)
weft_layer(partition USES mesh PRIVATE METIS::METIS)
weft_layer(fem USES partition expression)
weft_layer(io USES partition PRIVATE HDF5::HDF5 NetCDF::NetCDF ZLIB::ZLIB LZ4::LZ4 LibLZMA::LibLZMA
           pugixml::pugixml nlohmann_json::nlohmann_json)
weft_layer(cad USES io)
weft_layer(device USES base)
weft_layer(assembly USES fem device PRIVATE nlohmann_json::nlohmann_json)
weft_layer(multigrid USES device)
weft_layer(solve USES partition device PRIVATE Weft::petsc)
weft_layer(dg USES assembly solve io)
weft_layer(flow USES assembly solve)
weft_layer(stars USES assembly)
weft_layer(radiation USES mesh PRIVATE Embree::Embree)
weft_layer(casefile USES expression io solve PRIVATE tomlplusplus::tomlplusplus)
weft_layer(physics USES cad casefile dg flow io multigrid radiation stars PUBLIC nlohmann_json::nlohmann_json)
weft_layer(api SHARED USES physics PUBLIC Weft::petsc MPI::MPI_CXX PRIVATE HDF5::HDF5)
weft_layer(bench USES physics)
weft_layer(tuning USES bench)
weft_layer(plot USES base)
weft_layer(scaling USES physics plot)
weft_layer(meshtools USES physics plot)

if(WEFT_OPENCL)
  target_compile_definitions(weft_device PRIVATE WEFT_OPENCL)
  target_link_libraries(weft_device PRIVATE OpenCL::OpenCL)
endif()

# A unity build takes the largest layer a folder at a time, so that it is not left to one core.
set_target_properties(weft_physics PROPERTIES UNITY_BUILD_MODE GROUP)
get_target_property(sources weft_physics SOURCES)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()
add_library(Weft::weft ALIAS weft_api)
# Before 1.0, a minor version may change the binary interface.
set_target_properties(weft_api PROPERTIES OUTPUT_NAME weft EXPORT_NAME weft
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(weft_api INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(weft_api INTERFACE cxx_std_20)
target_link_options(weft_api PRIVATE LINKER:--exclude-libs,ALL)
# These are built only for the program and the tests.
set_target_properties(weft_bench weft_tuning weft_plot weft_scaling weft_meshtools PROPERTIES EXCLUDE_FROM_ALL ON)

weft_embed(weft_assembly kernels/scalars.cl kernels/forms.h kernels/jacobian.h kernels/transport.h
             kernels/stabilisation.h kernels/geometry.h kernels/integrate.h kernels/quadratic.h kernels/quadratic_simplex.h
             kernels/laws.h kernels/system.h kernels/elasticity.h
             assembly/device/prelude.cl assembly/device/rows.cl assembly/device/system_rows.cl)
weft_embed(weft_multigrid kernels/stencil.h multigrid/grids.cl)
weft_embed(weft_dg kernels/jacobian.h kernels/transport.h kernels/dg.h dg/volumes.cl)
weft_embed(weft_flow kernels/euler.h flow/vertices.cl)
weft_embed(weft_stars kernels/alloy.h kernels/solidification.h stars/nodes.cl)
weft_embed(weft_solve solve/sparse.cl solve/resident.cl)
weft_embed(weft_cad cad/survey.geo)
weft_embed(weft_bench bench/elements.cl)
weft_embed_all(weft_plot scripts plot/*.py plot/*.css)
set_source_files_properties(base/launch.cpp scaling/jobs.cpp
                            PROPERTIES COMPILE_DEFINITIONS WEFT_MPIEXEC="${MPIEXEC_EXECUTABLE}")

# The compiler must not vectorise the scalar variants itself, and the count of flops need not be fast.
set_source_files_properties(bench/kernel_variants.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)
set_source_files_properties(bench/flop_count.cpp PROPERTIES COMPILE_OPTIONS -O1)
