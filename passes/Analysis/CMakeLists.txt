postfuse_library(PostfuseAnalysis USES_MLIR
  Assertions.cpp
  Constants.cpp
  Functions.cpp
  GraphOps.cpp
  Indexing.cpp
  Indirection.cpp
  Nests.cpp
  Placement.cpp
  Position.cpp
  ProductReads.cpp
  Products.cpp
  Shapes.cpp
  Sums.cpp
  SymbolicSizes.cpp
  LINK PostfuseExpand PostfuseGraph)
