postfuse_program(postfuse-exec Main.cpp LINK PostfuseSupport)
