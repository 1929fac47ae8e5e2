set(MPI_CXX_SKIP_MPICXX ON)
set(HDF5_PREFER_PARALLEL ON)

find_package(PkgConfig REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/Petsc.cmake)

# PETSc puts the MPI, HDF5 and METIS that it builds beside itself, and a program must not hold two of any.
if(PETSC_DIR AND EXISTS ${petsc_prefix}/bin/mpiexec AND NOT MPI_HOME AND NOT DEFINED ENV{MPI_HOME})
  set(MPI_HOME ${petsc_prefix})
endif()
find_package(MPI REQUIRED COMPONENTS C CXX)
# Not sooner, or one MPI's libraries would be taken for another's.
list(APPEND CMAKE_PREFIX_PATH ${petsc_prefix})

find_package(OpenMP REQUIRED COMPONENTS CXX)
# These are the first with H5Pset_file_locking.
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
if(HDF5_VERSION VERSION_EQUAL 1.12.0)
  message(FATAL_ERROR "Weft needs HDF5 1.10.7 or later, but not 1.12.0. Set HDF5_ROOT to another, in a new build folder.")
endif()
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "Weft needs an HDF5 built with MPI; the one in ${HDF5_INCLUDE_DIRS} is serial. "
                      "Set HDF5_ROOT to another, in a new build folder.")
endif()
include(${CMAKE_CURRENT_LIST_DIR}/SameMpi.cmake)

if(WEFT_OPENCL)
  find_package(OpenCL)
  if(NOT OpenCL_FOUND)
    message(FATAL_ERROR "OpenCL's headers and loader were not found. Install them, or build for the CPU alone with -DWEFT_OPENCL=OFF.")
  endif()
endif()
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(ZLIB REQUIRED)
find_package(LibLZMA REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(Highway REQUIRED IMPORTED_TARGET libhwy)

# Makes the target NAME::NAME for a library that does not describe itself. Further arguments are folders of headers.
function(weft_find_plainly name header library)
  if(TARGET ${name}::${name})
    return()
  endif()
  find_path(${name}_INCLUDE_DIR NAMES ${header} PATHS ${ARGN} REQUIRED)
  find_library(${name}_LIBRARY NAMES ${library} NAMES_PER_DIR REQUIRED)
  add_library(${name}::${name} UNKNOWN IMPORTED)
  set_target_properties(${name}::${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

weft_find_plainly(METIS metis.h metis)
# hwloc's pkg-config file fails without the development files of libxml2, which Weft does not need.
weft_find_plainly(HWLOC hwloc.h hwloc)
# Embree's own package file takes only one major version at a time.
weft_find_plainly(Embree "embree4/rtcore.h;embree3/rtcore.h" "embree4;embree3")
# Debian's netCDF for the parallel HDF5 has its own name, and headers where its pkg-config file does not say.
weft_find_plainly(NetCDF netcdf.h "netcdf_mpi;netcdf" /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/netcdf/mpi/include)
weft_find_plainly(LZ4 lz4.h lz4)
