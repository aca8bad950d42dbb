postfuse_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Import)

postfuse_library(PostfuseImport USES_MLIR
  Arithmetic.cpp
  Combiner.cpp
  Extents.cpp
  GraphBuilder.cpp
  ImportPass.cpp
  Inline.cpp
  Linalg.cpp
  LoopNest.cpp
  Operands.cpp
  Structured.cpp
  Tensor.cpp
  Tosa.cpp
  LINK PostfuseGraph)
