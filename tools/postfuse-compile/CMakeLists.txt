postfuse_program(postfuse-compile Main.cpp LINK PostfuseFrontend)
