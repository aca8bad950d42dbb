postfuse_dialect(postfuse)

postfuse_library(PostfuseGraph USES_MLIR
  Appended.cpp
  Constraints.cpp
  Dialect.cpp
  ElementwiseOps.cpp
  Folders.cpp
  MovementOps.cpp
  Ops.cpp
  ProductOps.cpp
  Tensors.cpp
  LINK PostfuseCore)
