postfuse_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Canonicalize)

postfuse_library(PostfuseCanonicalize USES_MLIR
  Passes.cpp
  LINK PostfuseGraph)
