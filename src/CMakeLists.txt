# One library a folder: this list is the architecture.
weft_layer(base PUBLIC MPI::MPI_CXX OpenMP::OpenMP_CXX fmt::fmt PkgConfig::Highway PRIVATE PkgConfig::hwloc)
weft_layer(kernels)
weft_layer(expression USES base)
weft_layer(mesh USES base kernels)
weft_layer(partition USES mesh PRIVATE METIS::METIS)
weft_layer(io USES partition PRIVATE HDF5::HDF5 pugixml::pugixml nlohmann_json::nlohmann_json)
weft_layer(device USES base PUBLIC OpenCL::OpenCL)
weft_layer(assembly USES partition expression device)
weft_layer(solve USES partition PRIVATE PkgConfig::PETSc)
weft_layer(case USES expression solve PRIVATE PkgConfig::toml)
weft_layer(physics USES assembly case io PUBLIC nlohmann_json::nlohmann_json)
weft_layer(study USES physics)

foreach(text kernels/forms.h kernels/geometry.h kernels/material.h kernels/integrate.h
             assembly/prelude.cl assembly/rows.cl)
  cmake_path(GET text STEM name)
  weft_embed(weft_assembly ${name} ${CMAKE_CURRENT_SOURCE_DIR}/${text})
endforeach()
weft_embed(weft_study plot ${CMAKE_CURRENT_SOURCE_DIR}/study/plot.py)
weft_embed(weft_study plot_scaling ${CMAKE_CURRENT_SOURCE_DIR}/study/plot_scaling.py)
set_source_files_properties(base/launch.cpp study/scale_jobs.cpp
                            PROPERTIES COMPILE_DEFINITIONS WEFT_MPIEXEC="${MPIEXEC_EXECUTABLE}")

# The compiler must not vectorise the scalar variants itself, and the count of flops need not be fast.
set_source_files_properties(study/kernel_variants.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)
set_source_files_properties(study/flop_count.cpp PROPERTIES COMPILE_OPTIONS -O1)
