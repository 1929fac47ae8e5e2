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
  - zlib  # HDF5 asks for it when linking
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
  # Plots
  - python
  - matplotlib-base
  - h5py
  # Tests
  - gtest
  - pocl-cpu
  - pytest
  - meshio
  - scipy
