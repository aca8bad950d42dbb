postfuse_library(PostfuseHost USES_MLIR
  CheckedCasts.cpp
  Engine.cpp
  Entry.cpp
  Pipelines.cpp
  Prepare.cpp
  LINK PostfuseCompiler PostfuseToRuntimeCalls)
set_source_files_properties(Engine.cpp PROPERTIES COMPILE_OPTIONS
  [[-DPOSTFUSE_C_RUNNER_UTILS="$<TARGET_FILE:mlir_c_runner_utils>";-DPOSTFUSE_RUNNER_UTILS="$<TARGET_FILE:mlir_runner_utils>"]])
