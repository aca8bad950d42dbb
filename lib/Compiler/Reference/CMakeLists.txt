postfuse_library(PostfuseReference USES_MLIR
  Activations.cpp
  Arrays.cpp
  AxisOps.cpp
  ControlFlow.cpp
  Element.cpp
  Elementwise.cpp
  ErrorBounds.cpp
  Frame.cpp
  Interpreter.cpp
  Movement.cpp
  Products.cpp
  Reductions.cpp
  Windows.cpp
  LINK PostfuseCore PostfuseGraph)
