postfuse_library(PostfuseDecompose USES_MLIR
  Prepare.cpp
  ProductDecomposition.cpp
  LINK PostfuseKernel PostfuseRewrite)
