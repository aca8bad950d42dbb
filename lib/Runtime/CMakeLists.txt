find_package(Threads REQUIRED)
postfuse_find(LIBRARY POSTFUSE_PTHREADPOOL pthreadpool libpthreadpool-dev)
postfuse_find(PROGRAM POSTFUSE_FLATC flatc flatbuffers-compiler)
postfuse_find(PATH POSTFUSE_DLPACK_INCLUDE dlpack/dlpack.h libdlpack-dev)
postfuse_find(PATH POSTFUSE_FLATBUFFERS_INCLUDE flatbuffers/flatbuffers.h
  libflatbuffers-dev)
postfuse_find(PATH POSTFUSE_PTHREADPOOL_INCLUDE pthreadpool.h libpthreadpool-dev)
postfuse_find(PATH POSTFUSE_XXHASH_INCLUDE xxhash.h libxxhash-dev)

add_custom_command(OUTPUT Metadata_generated.h
  COMMAND ${POSTFUSE_FLATC} --cpp ${CMAKE_CURRENT_SOURCE_DIR}/Metadata.fbs
  DEPENDS Metadata.fbs)

# Apart, so that a compiler can write modules without the back ends.
postfuse_library(PostfuseModuleFile
  DecodeMetadata.cpp
  EncodeMetadata.cpp
  Memory.cpp
  ModuleFile.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/Metadata_generated.h
  LINK PostfuseCore)
target_include_directories(PostfuseModuleFile SYSTEM PRIVATE
  ${POSTFUSE_FLATBUFFERS_INCLUDE} ${POSTFUSE_XXHASH_INCLUDE}
  ${CMAKE_CURRENT_BINARY_DIR})

# What the compiler's C API needs in order to hand a module over.
postfuse_library(PostfuseHandles
  Explanation.cpp
  Handles.cpp
  Tensors.cpp
  LINK PostfuseCore)
target_include_directories(PostfuseHandles SYSTEM PUBLIC
  ${POSTFUSE_DLPACK_INCLUDE})
target_compile_definitions(PostfuseHandles INTERFACE
  POSTFUSE_VERSION="${PROJECT_VERSION}")

postfuse_library(PostfuseRuntime
  Api.cpp
  BufferApi.cpp
  Constants.cpp
  CpuBackend.cpp
  Frame.cpp
  Function.cpp
  InPlace.cpp
  MlirCalls.cpp
  ModuleApi.cpp
  Specialization.cpp
  StagedFiles.cpp
  Targets.cpp
  Team.cpp
  Threads.cpp
  LINK PostfuseHandles PostfuseModuleFile PostfuseVulkan PostfuseX86
       Threads::Threads ${POSTFUSE_PTHREADPOOL})
target_include_directories(PostfuseRuntime SYSTEM
  PRIVATE ${POSTFUSE_PTHREADPOOL_INCLUDE} ${CMAKE_CURRENT_BINARY_DIR})

# The C API as a shared library, which exports nothing else.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
add_library(postfuse SHARED $<TARGET_OBJECTS:PostfuseRuntime>)
target_link_libraries(postfuse PRIVATE PostfuseRuntime)
target_link_options(postfuse PRIVATE
  LINKER:--version-script=${exports} LINKER:--no-undefined)
target_include_directories(postfuse INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(postfuse PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${exports})
