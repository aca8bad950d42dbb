postfuse_find(PROGRAM POSTFUSE_FLATC flatc flatbuffers-compiler)
postfuse_find(PATH POSTFUSE_FLATBUFFERS_INCLUDE flatbuffers/flatbuffers.h
  libflatbuffers-dev)
postfuse_find(PATH POSTFUSE_XXHASH_INCLUDE xxhash.h libxxhash-dev)

add_custom_command(OUTPUT Metadata_generated.h
  COMMAND ${POSTFUSE_FLATC} --cpp ${CMAKE_CURRENT_SOURCE_DIR}/Metadata.fbs
  DEPENDS Metadata.fbs)

postfuse_library(PostfuseFile
  DecodeMetadata.cpp
  EncodeMetadata.cpp
  FileMapping.cpp
  ModuleFile.cpp
  ReadFile.cpp
  Snapshot.cpp
  StagedFiles.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/Metadata_generated.h
  LINK PostfuseCore)
target_include_directories(PostfuseFile SYSTEM PRIVATE
  ${POSTFUSE_FLATBUFFERS_INCLUDE} ${POSTFUSE_XXHASH_INCLUDE}
  ${CMAKE_CURRENT_BINARY_DIR})
