postfuse_library(PostfuseDecompose USES_MLIR
  Decompose.cpp
  Prepare.cpp
  LINK PostfuseAnalysis PostfuseKernel)
