postfuse_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Import)

postfuse_library(PostfuseImport USES_MLIR
  Arithmetic.cpp
  AxisOps.cpp
  BodyEvaluator.cpp
  Broadcasts.cpp
  Checks.cpp
  Combiner.cpp
  Composites.cpp
  ControlFlow.cpp
  ExtentAlgebra.cpp
  Extents.cpp
  GraphBuilder.cpp
  ImportPass.cpp
  IndexArithmetic.cpp
  Indexing.cpp
  IndexViews.cpp
  Inline.cpp
  Insertion.cpp
  Linalg.cpp
  LinearIndex.cpp
  LoopNest.cpp
  Normalize.cpp
  Operands.cpp
  Product.cpp
  Rows.cpp
  Search.cpp
  SearchMatch.cpp
  ShapeTensors.cpp
  Statistics.cpp
  Structured.cpp
  Tensor.cpp
  Tosa.cpp
  TosaMovement.cpp
  TosaProducts.cpp
  TosaWindows.cpp
  LINK PostfuseAnalysis PostfuseToRuntimeCalls)
