postfuse_library(PostfuseAnalysis USES_MLIR
  Assertions.cpp
  CallValues.cpp
  Constants.cpp
  Functions.cpp
  GraphOps.cpp
  GroupShapes.cpp
  Indexing.cpp
  Indirection.cpp
  Interval.cpp
  Matchers.cpp
  Nests.cpp
  Placement.cpp
  Position.cpp
  ProductReads.cpp
  Products.cpp
  RangeAnalysis.cpp
  RangeInterface.cpp
  Shapes.cpp
  SymbolicSizes.cpp
  LINK PostfuseGraph)
target_include_directories(PostfuseAnalysis PUBLIC ${PROJECT_SOURCE_DIR}/passes)
