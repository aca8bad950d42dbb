postfuse_library(PostfuseDecompose USES_MLIR
  AxisOps.cpp
  Prepare.cpp
  ProductDecomposition.cpp
  LINK PostfuseKernel PostfuseRewrite)
