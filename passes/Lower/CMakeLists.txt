postfuse_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Lower)

postfuse_library(PostfuseLower USES_MLIR
  Assertions.cpp
  Body.cpp
  Concatenation.cpp
  Constants.cpp
  Decompose.cpp
  Emit.cpp
  GraphOps.cpp
  Indexing.cpp
  Indirection.cpp
  LowerPass.cpp
  Nests.cpp
  Placement.cpp
  Position.cpp
  Prepare.cpp
  ProductReads.cpp
  Products.cpp
  Shapes.cpp
  Sums.cpp
  SymbolicSizes.cpp
  LINK PostfuseExpand PostfuseGraph PostfuseKernel)
