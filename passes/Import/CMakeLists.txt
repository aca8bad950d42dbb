postfuse_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Import)

postfuse_library(PostfuseImport USES_MLIR
  ImportPass.cpp
  LINK PostfuseGraph)
