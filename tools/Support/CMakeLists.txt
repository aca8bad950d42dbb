postfuse_library(PostfuseSupport
  Arguments.cpp
  Call.cpp
  CommandLine.cpp
  Compare.cpp
  Driver.cpp
  Elements.cpp
  Inputs.cpp
  Literals.cpp
  Measure.cpp
  Npy.cpp
  OutputFiles.cpp
  Physical.cpp
  Printing.cpp
  Report.cpp
  LINK PostfuseRuntime)
target_include_directories(PostfuseSupport PUBLIC ${PROJECT_SOURCE_DIR}/tools)

if(POSTFUSE_RUNTIME_ONLY)
  return()
endif()

postfuse_library(PostfuseFrontend USES_MLIR
  Frontend.cpp
  LINK PostfuseCompiler PostfuseReference PostfuseSupport PostfuseToRuntimeCalls)
