postfuse_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Winograd)

postfuse_library(PostfuseWinograd USES_MLIR
  WinogradPass.cpp
  LINK PostfuseDecompose)
