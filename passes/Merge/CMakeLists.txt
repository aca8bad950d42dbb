postfuse_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Merge)

postfuse_library(PostfuseMerge USES_MLIR
  Branches.cpp
  Join.cpp
  MergeProductsPass.cpp
  LINK PostfuseAnalysis)
