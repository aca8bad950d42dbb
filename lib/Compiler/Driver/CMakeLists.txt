postfuse_library(PostfuseCompiler USES_MLIR
  AllDialects.cpp
  Bytecode/Builtins.cpp
  Bytecode/Entries.cpp
  Bytecode/Structure.cpp
  Compiler.cpp
  CrashGuard.cpp
  Diagnostics.cpp
  Export.cpp
  FrontendDialects.cpp
  InputDialects.cpp
  Limits.cpp
  Literals.cpp
  Pipelines.cpp
  Read.cpp
  LINK PostfuseCanonicalize PostfuseFile PostfuseFuse PostfuseGraph
       PostfuseImport PostfuseKernel PostfuseLayouts PostfuseLower
       PostfuseWinograd
       PostfuseMerge PostfuseToSPIRV)
