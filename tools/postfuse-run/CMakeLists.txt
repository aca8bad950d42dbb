postfuse_program(postfuse-run USES_MLIR
  HostArrays.cpp
  Main.cpp
  MixedDriver.cpp
  PartRunner.cpp
  LINK PostfuseFrontend PostfuseHost)
