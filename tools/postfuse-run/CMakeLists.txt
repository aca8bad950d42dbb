postfuse_program(postfuse-run Main.cpp LINK PostfuseFrontend)
