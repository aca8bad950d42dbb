postfuse_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Fuse)

postfuse_library(PostfuseFuse USES_MLIR
  Deferred.cpp
  Dependences.cpp
  FusePass.cpp
  Grouping.cpp
  Patterns.cpp
  Invariants.cpp
  Policy.cpp
  LINK PostfuseAnalysis PostfuseDecompose PostfuseExpand)
