postfuse_library(PostfuseHost USES_MLIR
  Engine.cpp
  Entry.cpp
  Pipelines.cpp
  Prepare.cpp
  LINK PostfuseCompiler PostfuseRuntime PostfuseToRuntimeCalls)
set_source_files_properties(Engine.cpp PROPERTIES COMPILE_OPTIONS
  -DPOSTFUSE_LLVM_LIBRARIES="${LLVM_LIBRARY_DIR}")
