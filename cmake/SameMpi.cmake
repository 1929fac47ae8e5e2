# Refuses a PETSc or an HDF5 that was built for another MPI: the program would link, and then crash.
set(mpi_way_out "Load the matching modules, or set MPI_HOME, PETSC_DIR and HDF5_ROOT, and use a new build folder.")

# Sets RESULT to the MPI libraries, such as libmpi.so.40, in one FIELD of the headers of some shared libraries.
function(weft_mpi_names result field)
  set(names "")
  foreach(library IN LISTS ARGN)
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers ERROR_QUIET)
    string(REGEX MATCHALL "${field} +libmpi(ch)?\\.so\\.[0-9]+" found "${headers}")
    list(TRANSFORM found REPLACE "^${field} +" "")
    list(APPEND names ${found})
  endforeach()
  list(REMOVE_DUPLICATES names)
  set(${result} ${names} PARENT_SCOPE)
endfunction()

# A static library names no MPI, and neither does a compiler that brings its own.
if(CMAKE_OBJDUMP)
  weft_mpi_names(mpi_found SONAME ${MPI_CXX_LIBRARIES})
  weft_mpi_names(mpi_of_petsc NEEDED ${petsc_libraries})
  weft_mpi_names(mpi_of_hdf5 NEEDED ${HDF5_C_LIBRARIES})
  set(mpis ${mpi_found} ${mpi_of_petsc} ${mpi_of_hdf5})
  list(REMOVE_DUPLICATES mpis)
  list(LENGTH mpis mpi_count)
  if(mpi_count GREATER 1)
    message(FATAL_ERROR "MPI, PETSc and HDF5 are not from the same MPI. ${mpi_way_out}\n"
                        "  MPI is ${mpi_found}: ${MPI_CXX_COMPILER}\n"
                        "  PETSc needs ${mpi_of_petsc}: ${petsc_libraries}\n"
                        "  HDF5 needs ${mpi_of_hdf5}: ${HDF5_C_LIBRARIES}")
  endif()
endif()

# PETSc's header knows which mpi.h it was configured with.
try_compile(WEFT_PETSC_COMPILES SOURCE_FROM_CONTENT petsc.cpp "#include <petscsys.h>\nint main() {}\n"
            CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${petsc_includes}" LINK_LIBRARIES MPI::MPI_CXX
            NO_CACHE OUTPUT_VARIABLE petsc_complaint)
if(NOT WEFT_PETSC_COMPILES)
  message(FATAL_ERROR "${petsc_title} does not compile with the MPI of ${MPI_CXX_COMPILER}. ${mpi_way_out}\n"
                      "${petsc_complaint}")
endif()
