postfuse_library(PostfuseRewrite USES_MLIR
  Listener.cpp
  Pattern.cpp
  LINK PostfuseAnalysis)
