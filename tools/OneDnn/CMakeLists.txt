postfuse_library(PostfuseOneDnnReaders
  Attributes.cpp
  Benchdnn.cpp
  BenchdnnProblem.cpp
  Log.cpp
  Problem.cpp
  Text.cpp
  Windows.cpp
  Workload.cpp
  LINK PostfuseCore)
target_include_directories(PostfuseOneDnnReaders PUBLIC ${PROJECT_SOURCE_DIR}/tools)

postfuse_library(PostfuseOneDnn USES_MLIR
  ExportPostOps.cpp
  ImportProblem.cpp
  LINK PostfuseAnalysis PostfuseGraph PostfuseOneDnnReaders)
