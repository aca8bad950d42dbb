postfuse_program(postfuse-opt USES_MLIR Main.cpp
  LINK PostfuseCompiler PostfuseEmbedding PostfuseSupport)
# A plugin then uses this program's dialects, even if it was linked with a copy.
set_target_properties(postfuse-opt PROPERTIES ENABLE_EXPORTS ON)
