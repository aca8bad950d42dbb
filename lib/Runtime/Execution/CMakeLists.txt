postfuse_find(PATH POSTFUSE_DLPACK_INCLUDE dlpack/dlpack.h libdlpack-dev)

postfuse_library(PostfuseExecution
  Constants.cpp
  Flags.cpp
  Frame.cpp
  Function.cpp
  InPlace.cpp
  KernelTable.cpp
  Profile.cpp
  Observe.cpp
  Specialization.cpp
  Tensors.cpp
  LINK PostfuseFile)
target_include_directories(PostfuseExecution SYSTEM PUBLIC
  ${POSTFUSE_DLPACK_INCLUDE})
