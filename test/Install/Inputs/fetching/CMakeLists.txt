# A project that fetches postfuse from the git repository at URL. Its targets are
# the examples, which are written for an installed postfuse.
cmake_minimum_required(VERSION 3.25)
project(fetching VERSION 7 LANGUAGES C CXX)
enable_testing()

include(FetchContent)
FetchContent_Declare(postfuse GIT_REPOSITORY ${URL} GIT_TAG ${COMMIT}
  OVERRIDE_FIND_PACKAGE)
find_package(postfuse REQUIRED)

add_executable(bystander bystander.cpp)
foreach(example IN LISTS EXAMPLES)
  add_subdirectory(${postfuse_SOURCE_DIR}/examples/${example} ${example})
endforeach()
foreach(name IN LISTS EXPECTED)
  if(NOT TARGET postfuse::${name})
    message(FATAL_ERROR "There is no target postfuse::${name}.")
  endif()
endforeach()
