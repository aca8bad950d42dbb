postfuse_library(PostfuseDecompose USES_MLIR
  AxisOps.cpp
  Convolutions.cpp
  Prepare.cpp
  ProductDecomposition.cpp
  Spatial.cpp
  Taps.cpp
  Windows.cpp
  LINK PostfuseKernel PostfuseRewrite)
