find_package(Threads REQUIRED)
find_library(POSTFUSE_PTHREADPOOL pthreadpool REQUIRED)
find_program(POSTFUSE_FLATC flatc REQUIRED)
foreach(header dlpack/dlpack.h flatbuffers/flatbuffers.h pthreadpool.h xxhash.h)
  string(MAKE_C_IDENTIFIER POSTFUSE_${header} variable)
  find_path(${variable} ${header} REQUIRED)
  list(APPEND header_directories ${${variable}})
endforeach()

add_custom_command(OUTPUT Metadata_generated.h
  COMMAND ${POSTFUSE_FLATC} --cpp ${CMAKE_CURRENT_SOURCE_DIR}/Metadata.fbs
  DEPENDS Metadata.fbs)

postfuse_library(PostfuseRuntime
  Api.cpp
  Constants.cpp
  CpuBackend.cpp
  DecodeMetadata.cpp
  EncodeMetadata.cpp
  Frame.cpp
  Function.cpp
  InPlace.cpp
  Memory.cpp
  MlirCalls.cpp
  ModuleFile.cpp
  Specialization.cpp
  Targets.cpp
  Tensors.cpp
  Threads.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/Metadata_generated.h
  LINK PostfuseCore PostfuseVulkan PostfuseX86 Threads::Threads
       ${POSTFUSE_PTHREADPOOL})
target_include_directories(PostfuseRuntime SYSTEM
  PUBLIC ${header_directories} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# The C API as a shared library, which exports nothing else.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
add_library(postfuse SHARED $<TARGET_OBJECTS:PostfuseRuntime>)
target_link_libraries(postfuse PRIVATE PostfuseRuntime)
target_link_options(postfuse PRIVATE
  LINKER:--version-script=${exports} LINKER:--no-undefined)
target_include_directories(postfuse INTERFACE ${PROJECT_SOURCE_DIR}/include)
set_target_properties(postfuse PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${exports})
