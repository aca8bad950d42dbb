postfuse_program(postfuse-differential USES_MLIR
  Backends.cpp
  Case.cpp
  Faults.cpp
  Interfaces.cpp
  Main.cpp
  Passes.cpp
  LINK PostfuseFrontend PostfuseLinalgRoute)
