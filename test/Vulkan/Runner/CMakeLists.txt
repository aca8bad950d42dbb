postfuse_program(postfuse-run-wide USES_MLIR Main.cpp LINK PostfuseFrontend)
