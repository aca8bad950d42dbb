postfuse_library(PostfuseCompiler USES_MLIR
  Compiler.cpp
  Diagnostics.cpp
  Export.cpp
  Literals.cpp
  Pipelines.cpp
  Read.cpp
  LINK PostfuseCanonicalize PostfuseFuse PostfuseGraph PostfuseImport
       PostfuseKernel PostfuseLower PostfuseMerge PostfuseToSPIRV)
