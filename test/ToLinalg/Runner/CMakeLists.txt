postfuse_library(PostfuseLinalgRoute USES_MLIR
  Route.cpp
  LINK PostfuseHost PostfuseSupport PostfuseToLinalg)
target_include_directories(PostfuseLinalgRoute PUBLIC ${PROJECT_SOURCE_DIR}/test)

postfuse_program(linalg-run USES_MLIR
  Main.cpp
  LINK PostfuseFrontend PostfuseLinalgRoute)
