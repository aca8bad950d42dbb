postfuse_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name ToRuntimeCalls)

postfuse_library(PostfuseToRuntimeCalls USES_MLIR
  Classify.cpp
  Outline.cpp
  Schedule.cpp
  Stub.cpp
  ToRuntimeCallsPass.cpp
  LINK PostfuseAnalysis)
