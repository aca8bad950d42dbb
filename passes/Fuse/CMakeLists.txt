postfuse_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Fuse)

postfuse_library(PostfuseFuse USES_MLIR
  Dependences.cpp
  Floating.cpp
  FusePass.cpp
  Grouping.cpp
  Policy.cpp
  LINK PostfuseAnalysis PostfuseDecompose PostfuseExpand)
