postfuse_program(postfuse-lsp-server USES_MLIR Main.cpp LINK PostfuseCompiler)
