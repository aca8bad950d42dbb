postfuse_program(postfuse-translate USES_MLIR
  FromOneDnn.cpp
  Main.cpp
  ToOneDnn.cpp
  ToSpirv.cpp
  ToX86.cpp
  Trial.cpp
  LINK PostfuseFrontend PostfuseOneDnn)
