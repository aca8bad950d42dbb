postfuse_library(PostfuseCompiler USES_MLIR
  Pipelines.cpp
  LINK PostfuseCanonicalize PostfuseFuse PostfuseGraph PostfuseImport
       PostfuseKernel PostfuseLower PostfuseToSPIRV)
