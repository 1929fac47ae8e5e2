# Makes the target Weft::petsc from the PETSc in PETSC_DIR, or else from the one that pkg-config knows.
# Nothing that is found is cached, so a build folder follows a change of PETSC_DIR.
set(PETSC_DIR "" CACHE PATH "The PETSc to use; default: the environment's, else the one that pkg-config finds")
set(PETSC_ARCH "" CACHE STRING "The build within PETSC_DIR, if that is PETSc's source tree")
if(NOT PETSC_DIR AND NOT "$ENV{PETSC_DIR}" STREQUAL "")
  set_property(CACHE PETSC_DIR PROPERTY VALUE "$ENV{PETSC_DIR}")
endif()
if(PETSC_DIR AND NOT PETSC_ARCH AND NOT "$ENV{PETSC_ARCH}" STREQUAL "")
  set_property(CACHE PETSC_ARCH PROPERTY VALUE "$ENV{PETSC_ARCH}")
endif()

set(petsc_module PETSc)
if(PETSC_DIR)
  cmake_path(APPEND PETSC_DIR "${PETSC_ARCH}" OUTPUT_VARIABLE petsc_prefix)
  file(GLOB petsc_modules ${petsc_prefix}/lib*/pkgconfig/PETSc.pc ${petsc_prefix}/lib*/pkgconfig/petsc.pc)
  if(NOT petsc_modules)
    message(FATAL_ERROR "PETSC_DIR: ${petsc_prefix} has no lib/pkgconfig/PETSc.pc. Set PETSC_DIR to where PETSc is "
                        "installed, with an empty PETSC_ARCH, or to its source tree, with PETSC_ARCH naming the build.")
  endif()
  list(GET petsc_modules 0 petsc_module)
endif()

# Sets RESULT to the words with which pkg-config answers QUESTION.
function(weft_ask_about_petsc result question)
  set(folders ${CMAKE_PREFIX_PATH})
  cmake_path(CONVERT "$ENV{CMAKE_PREFIX_PATH}" TO_CMAKE_PATH_LIST more)
  list(APPEND folders ${more})
  list(TRANSFORM folders APPEND /lib/pkgconfig)
  list(JOIN folders : folders)
  execute_process(
    COMMAND ${CMAKE_COMMAND} -E env PKG_CONFIG_PATH=$ENV{PKG_CONFIG_PATH}:${folders} PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1
            ${PKG_CONFIG_EXECUTABLE} ${question} ${petsc_module}
    OUTPUT_VARIABLE answer ERROR_VARIABLE complaint RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "PETSc was not found. Set PETSC_DIR, or add the folder of PETSc.pc to PKG_CONFIG_PATH.\n"
                        "${complaint}")
  endif()
  separate_arguments(answer UNIX_COMMAND "${answer}")
  list(TRANSFORM answer REPLACE "^-[ILl]" "")
  set(${result} ${answer} PARENT_SCOPE)
endfunction()

weft_ask_about_petsc(petsc_version --modversion)
weft_ask_about_petsc(petsc_includes --cflags-only-I)
weft_ask_about_petsc(petsc_folders --libs-only-L)
weft_ask_about_petsc(petsc_names --libs-only-l)

find_file(petsc_configuration petscconf.h PATHS ${petsc_includes} NO_DEFAULT_PATH NO_CACHE REQUIRED)
file(STRINGS ${petsc_configuration} petsc_features REGEX "^#define PETSC_")
list(TRANSFORM petsc_features REPLACE "^#define PETSC_([A-Za-z0-9_]+).*" "\\1")
set(petsc_title "PETSc ${petsc_version} (${petsc_configuration})")

if(petsc_version VERSION_LESS 3.18)
  message(FATAL_ERROR "${petsc_title} is too old. Set PETSC_DIR to 3.18 or later.")
elseif(USE_COMPLEX IN_LIST petsc_features)
  message(FATAL_ERROR "${petsc_title} has complex numbers. Set PETSC_DIR to one configured --with-scalar-type=real.")
elseif(NOT USE_REAL_DOUBLE IN_LIST petsc_features)
  message(FATAL_ERROR "${petsc_title} does not compute in doubles. Set PETSC_DIR to one configured "
                      "--with-precision=double.")
elseif(HAVE_MPIUNI IN_LIST petsc_features)
  message(FATAL_ERROR "${petsc_title} has no MPI. Set PETSC_DIR to one configured --with-mpi.")
elseif(NOT USE_SHARED_LIBRARIES IN_LIST petsc_features)
  message(FATAL_ERROR "${petsc_title} is static, and Weft's library must share one PETSc with its caller. "
                      "Set PETSC_DIR to one configured --with-shared-libraries.")
endif()
if(NOT HAVE_HYPRE IN_LIST petsc_features)
  message(WARNING "${petsc_title} has no hypre, which the default solver needs. Cases will have to choose a "
                  "preconditioner, as in solver.petsc = \"-pc_type gamg\".")
endif()
if(NOT HAVE_MUMPS IN_LIST petsc_features)
  message(WARNING "${petsc_title} has no MUMPS, which solver.method = \"direct\" needs.")
endif()

set(petsc_libraries "")
foreach(name IN LISTS petsc_names)
  unset(petsc_library)
  find_library(petsc_library ${name} PATHS ${petsc_folders} NO_DEFAULT_PATH NO_CACHE)
  find_library(petsc_library ${name} NO_CACHE REQUIRED)
  list(APPEND petsc_libraries ${petsc_library})
endforeach()
message(STATUS "Found PETSc ${petsc_version}: ${petsc_libraries}")

# WeftConfig.cmake makes the same target, since the library's callers must use this very PETSc.
add_library(Weft::petsc INTERFACE IMPORTED)
target_include_directories(Weft::petsc INTERFACE ${petsc_includes})
target_link_libraries(Weft::petsc INTERFACE ${petsc_libraries})
if(PETSC_DIR)
  # CMake adds these folders itself only if they are outside the checkout.
  list(APPEND CMAKE_INSTALL_RPATH ${petsc_folders})
endif()
