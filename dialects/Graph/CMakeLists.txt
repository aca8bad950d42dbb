postfuse_dialect(postfuse)
postfuse_tablegen(Interfaces.td Interfaces.h.inc -gen-op-interface-decls)
postfuse_tablegen(Interfaces.td Interfaces.cpp.inc -gen-op-interface-defs)

postfuse_library(PostfuseGraph USES_MLIR
  Appended.cpp
  AxisOps.cpp
  CheckOp.cpp
  Constraints.cpp
  ControlFlow.cpp
  Dialect.cpp
  ElementwiseOps.cpp
  Extents.cpp
  Folders.cpp
  MovementOps.cpp
  OffsetOps.cpp
  OperandMap.cpp
  Ops.cpp
  ProductOps.cpp
  Reification.cpp
  Syntax.cpp
  Tensors.cpp
  WindowOps.cpp
  LINK PostfuseCore)
