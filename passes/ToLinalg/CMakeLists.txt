postfuse_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name ToLinalg)

postfuse_library(PostfuseToLinalg USES_MLIR
  Appended.cpp
  AxisLoops.cpp
  Body.cpp
  Checks.cpp
  Elements.cpp
  Layouts.cpp
  Loops.cpp
  Nest.cpp
  Schedule.cpp
  Signatures.cpp
  Storage.cpp
  Sums.cpp
  Tensors.cpp
  ToLinalgPass.cpp
  Types.cpp
  Unit.cpp
  Views.cpp
  LINK PostfuseAnalysis PostfuseDecompose PostfuseExpand PostfuseKernel)
