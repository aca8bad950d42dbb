# The formulas know only Core, so they build and are tested without MLIR.
postfuse_library(PostfuseFormulas
  Activations.cpp
  Bounds.cpp
  Conversions.cpp
  Exponential.cpp
  FusedMulAdd.cpp
  Hyperbolic.cpp
  Integers.cpp
  InverseTrigonometry.cpp
  Logarithm.cpp
  Quantization.cpp
  Remainder.cpp
  Trigonometry.cpp
  LINK PostfuseCore)
target_include_directories(PostfuseFormulas PUBLIC ${PROJECT_SOURCE_DIR}/passes)

postfuse_library(PostfuseExpand USES_MLIR
  Attention.cpp
  Elementwise.cpp
  Sums.cpp
  LINK PostfuseFormulas PostfuseGraph)
