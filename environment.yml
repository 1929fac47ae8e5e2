# All that Weft needs to build, run and test with MPICH, without root rights. See docs/building.md.
name: weft
channels:
  - conda-forge
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  - mpich
  - petsc=*=real*
  - hdf5=*=mpi_mpich*
  - libnetcdf=*=mpi_mpich*
  - zlib
  - lz4-c
  - liblzma-devel
  - metis
  - libhwy
  - libhwloc
  - cli11
  - tomlplusplus
  - fmt
  - nlohmann_json
  - pugixml
  - embree
  - ocl-icd
  - opencl-headers
  - clhpp
  # The Python module, and plots
  - python
  - pybind11
  - gmsh
  - scipy
  - matplotlib-base
  - h5py
  # Tests
  - gtest
  - pocl-cpu
  - pytest
  - meshio
  - lz4
  - mpi4py
