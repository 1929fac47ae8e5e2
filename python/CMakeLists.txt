# The distribution's modules are visible only to its own interpreter, which need not be first on the path.
find_program(WEFT_PYTHON python3 HINTS $ENV{CONDA_PREFIX}/bin /usr/bin REQUIRED)
set(Python_EXECUTABLE ${WEFT_PYTHON})
find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG QUIET)
if(NOT Python_FOUND OR NOT pybind11_FOUND)
  message(FATAL_ERROR "pybind11, or the headers of ${WEFT_PYTHON}, were not found. Install them, or build without "
                      "the Python module, with -DWEFT_PYTHON_MODULE=OFF.")
endif()

set(package ${PROJECT_BINARY_DIR}/python/weft)
pybind11_add_module(weft_python NO_EXTRAS core.cpp)
target_link_libraries(weft_python PRIVATE Weft::weft weft_options)
target_compile_options(weft_python PRIVATE -O1)
set_target_properties(weft_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})

file(GLOB modules CONFIGURE_DEPENDS weft/*.py weft/*.pyi weft/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(module IN LISTS modules)
  configure_file(${module} ${package} COPYONLY)
endforeach()

if(WEFT_INSTALL)
  include(GNUInstallDirs)
  set(WEFT_PYTHON_DIR lib/python3/dist-packages CACHE STRING "Where under the prefix the Python package goes")
  file(RELATIVE_PATH to_library /${WEFT_PYTHON_DIR}/weft /${CMAKE_INSTALL_LIBDIR})
  set_target_properties(weft_python PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/${to_library}")
  install(TARGETS weft_python DESTINATION ${WEFT_PYTHON_DIR}/weft)
  install(FILES ${modules} DESTINATION ${WEFT_PYTHON_DIR}/weft)

  # A wheel has the library inside the package.
  install(TARGETS weft_python DESTINATION weft COMPONENT wheel EXCLUDE_FROM_ALL)
  install(FILES $<TARGET_FILE:weft_api> RENAME $<TARGET_SONAME_FILE_NAME:weft_api> DESTINATION weft
          COMPONENT wheel EXCLUDE_FROM_ALL)
endif()
