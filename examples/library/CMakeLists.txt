# A project of its own. Configure it with -DCMAKE_PREFIX_PATH=<where Weft is installed>, or with
# -DWEFT_GIT_URL=<Weft's repository> to build Weft as a part of it.
cmake_minimum_required(VERSION 3.25)
project(Plate LANGUAGES CXX)

if(WEFT_GIT_URL)
  set(WEFT_GIT_TAG main CACHE STRING "The branch, tag or commit of Weft")
  include(FetchContent)
  FetchContent_Declare(Weft GIT_REPOSITORY ${WEFT_GIT_URL} GIT_TAG ${WEFT_GIT_TAG})
  FetchContent_MakeAvailable(Weft)
else()
  find_package(Weft 0.1 REQUIRED)
endif()

add_executable(plate plate.cpp)
target_link_libraries(plate PRIVATE Weft::weft)
