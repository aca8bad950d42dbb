postfuse_library(PostfuseOneDnnReaders
  Attributes.cpp
  Benchdnn.cpp
  BenchdnnProblem.cpp
  Log.cpp
  Problem.cpp
  Text.cpp
  Workload.cpp
  LINK PostfuseCore)

postfuse_library(PostfuseOneDnn USES_MLIR
  ExportPostOps.cpp
  ImportProblem.cpp
  LINK PostfuseCanonicalize PostfuseGraph PostfuseOneDnnReaders)
