postfuse_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name GraphRewrite)

postfuse_library(PostfuseCanonicalize USES_MLIR
  Activations.cpp
  Conversions.cpp
  Dequantization.cpp
  Identities.cpp
  Interval.cpp
  Linears.cpp
  Matchers.cpp
  Passes.cpp
  Polynomial.cpp
  Product.cpp
  ProductOperands.cpp
  RangeAnalysis.cpp
  RangeInterface.cpp
  Reductions.cpp
  Requantization.cpp
  Rewriter.cpp
  Saturation.cpp
  Selections.cpp
  ShiftToLinear.cpp
  Shuffles.cpp
  LINK PostfuseGraph)
