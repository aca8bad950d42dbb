postfuse_dialect(postfuse)

postfuse_library(PostfuseGraph USES_MLIR
  Appended.cpp
  Constraints.cpp
  Dialect.cpp
  ElementwiseOps.cpp
  Extents.cpp
  Folders.cpp
  MovementOps.cpp
  Ops.cpp
  ProductOps.cpp
  Reification.cpp
  Syntax.cpp
  Tensors.cpp
  LINK PostfuseCore)
