cmake_minimum_required(VERSION 3.25)
project(postfuse VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "A fusion compiler for inner products and their post-ops")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

option(POSTFUSE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(FindDependencies)
include(AddPostfuse)

# Each directory links only to those above it.
add_subdirectory(lib/Core)
add_subdirectory(lib/X86)
add_subdirectory(lib/Vulkan)
add_subdirectory(lib/Runtime)
add_subdirectory(dialects/Graph)
add_subdirectory(dialects/Kernel)
add_subdirectory(lib/Reference)
add_subdirectory(passes)
add_subdirectory(lib/Compiler)
add_subdirectory(lib/OneDnn)
add_subdirectory(tools)
add_subdirectory(bench)

if(POSTFUSE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
  include(ReferencePages)
endif()
