postfuse_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Lower)

postfuse_library(PostfuseLower USES_MLIR
  AxisKernels.cpp
  Body.cpp
  Border.cpp
  Concatenation.cpp
  Emit.cpp
  Gather.cpp
  Groups.cpp
  LowerPass.cpp
  LINK PostfuseAnalysis PostfuseDecompose PostfuseExpand PostfuseKernel)
