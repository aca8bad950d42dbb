postfuse_program(postfuse-opt USES_MLIR Main.cpp
  LINK PostfuseCompiler PostfuseEmbedding PostfuseSupport)
