postfuse_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Layouts)

postfuse_library(PostfuseLayouts USES_MLIR
  ChooseLayoutsPass.cpp
  LINK PostfuseAnalysis)
