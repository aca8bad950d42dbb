postfuse_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Lower)

postfuse_library(PostfuseLower USES_MLIR
  LowerPass.cpp)
