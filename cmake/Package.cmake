# The Debian package, for a build against the distribution's own libraries.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_NAME weft)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The Weft maintainers" CACHE STRING "The maintainer that the Debian package names")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "finite elements for heat conduction and convection-diffusion")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Weft takes a mesh and a short case file and returns the solution, on a laptop or
under mpirun. The package holds the program, the library, the Python module and the examples.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What no binary names: the launcher, and the modules of `weft plot` and of the Python package.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "mpi-default-bin, python3 (>= 3.11), python3-numpy, python3-scipy, python3-matplotlib, python3-h5py")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS gmsh)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3-mpi4py, libpetsc-real-dev, cmake, g++")
include(CPack)
