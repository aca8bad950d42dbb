postfuse_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name ToSPIRV)

postfuse_library(PostfuseToSPIRV USES_MLIR
  ToSPIRVPass.cpp)
