postfuse_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name GraphRewrite)

postfuse_library(PostfuseCanonicalize USES_MLIR
  Activations.cpp
  Borders.cpp
  Conversions.cpp
  Dequantization.cpp
  Identities.cpp
  Linears.cpp
  Passes.cpp
  Polynomial.cpp
  ProductOperands.cpp
  Reductions.cpp
  Requantization.cpp
  Saturation.cpp
  Selections.cpp
  ShiftToLinear.cpp
  Shuffles.cpp
  WideSums.cpp
  LINK PostfuseRewrite)
