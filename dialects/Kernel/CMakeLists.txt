postfuse_dialect(kernel)

postfuse_library(PostfuseKernel USES_MLIR
  Body.cpp
  Build.cpp
  Encode.cpp
  Geometry.cpp
  Groups.cpp
  Ops.cpp
  LINK PostfuseCore PostfuseGraph)
